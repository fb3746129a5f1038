"""Write docs/api.md from the signatures and docstrings: python docs/make_api.py"""

import inspect
import re
import textwrap
from pathlib import Path

import exactgbm as egb
import exactgbm.dask
from exactgbm._inspect.audit import Audit
from exactgbm._inspect.gain_curve import GainCurve
from exactgbm._inspect.trace import ObjectiveTrace

PAGE = Path(__file__).with_name("api.md")

OPENING = """\
# The API

<!-- Made by docs/make_api.py from the docstrings; edit those. -->

These names and [the Cython interface](cython.md) are public, and
[are kept](architecture.md#two-promises). Bad values and bad model files raise `ValueError`, and
wrong types `TypeError`. A function that needs an optional library names the extra to install.
Numbers such as (12) refer to [the equations](method.md#the-equations).
"""
DASK_ESTIMATORS = [f"DaskExactGBM{kind}" for kind in ("Regressor", "Classifier", "Ranker")]


def listed(module, prefix=""):
    return {prefix + name: getattr(module, name) for name in module.__all__}


def named(*names):
    return {name: getattr(egb, name) for name in names}


# By title: an opening line, and the objects by name.
SECTIONS = {
    "Training": (
        "[Parameters](parameters.md) lists what `params` may hold.",
        named("train", "auto_train", "cv", "CrossValidation"),
    ),
    "Data": (
        "See [Data and missing values](data.md).",
        named("DMatrix", "QuantileDMatrix", "DataIter", "ExtMemQuantileDMatrix"),
    ),
    "The model": ("", named("Booster")),
    "Callbacks": ("", listed(egb.callback, "callback.")),
    "Audits": (
        "See [Checking a model](method.md#checking-a-model). The three classes are results only.",
        named("audit") | {kind.__name__: kind for kind in (Audit, GainCurve, ObjectiveTrace)},
    ),
    "Explanations and plots": (
        "See [Explaining a model](explaining.md).",
        named(
            "explain",
            "plot_importance",
            "plot_tree",
            "plot_metric",
            "plot_gain_curve",
            "to_graphviz",
        ),
    ),
    "Cut-offs": ("See [Finding cut-offs](cutoffs.md).", named("find_cutoffs", "plot_cutoff")),
    "Estimators": (
        "See [scikit-learn](scikit-learn.md). `XGBRegressor`, `XGBClassifier` and `XGBRanker` are "
        "the same classes.\nAll are in `exactgbm.sklearn` too.",
        named(
            "ExactGBMRegressor",
            "ExactGBMClassifier",
            "ExactGBMRanker",
            "AutoRegressor",
            "AutoClassifier",
            "XGBRFRegressor",
            "XGBRFClassifier",
            "XGBModel",
        ),
    ),
    "Global settings": (
        "The modules `core`, `plotting` and `training` hold the same names as XGBoost's.\n"
        "`XGBoostError` is another name for `ValueError`.",
        named("set_config", "get_config", "config_context", "build_info"),
    ),
    "Dask": (
        "See [Dask](dask.md). `DaskXGBRegressor`, `DaskXGBClassifier` and `DaskXGBRanker` are the "
        "same classes\nas the last three.",
        listed(exactgbm.dask, "dask.")
        | {f"dask.{name}": getattr(exactgbm.dask, name) for name in DASK_ESTIMATORS},
    ),
}


def call(name, function):
    """The signature without its annotations."""
    arguments = [
        its.replace(annotation=its.empty)
        for its in inspect.signature(function).parameters.values()
        if its.name != "self"
    ]
    return f"{name}{inspect.Signature(arguments)}"


def markdown(documented):
    """The docstring, with sections such as "Args:" as lists."""
    lines, in_section = [], False
    for line in inspect.getdoc(documented).splitlines():
        if re.fullmatch(r"[A-Z][a-z]+:", line):
            in_section = True
            lines += [] if line == "Args:" else [line, ""]
        elif in_section and (entry := re.fullmatch(r" {4}(\S.*?): (.*)", line)):
            names = ", ".join(f"`{name}`" for name in entry[1].split(", "))
            lines.append(f"- {names}: {entry[2]}")
        else:
            lines.append(re.sub(r"^ {8}", "  ", line))
    return "\n".join(lines)


def members(cls):
    """The methods and properties that the package defines, in the order of the source."""
    found = {}
    for base in reversed(cls.__mro__):
        for name, member in vars(base).items():
            function = member.fget if isinstance(member, property) else member
            is_ours = inspect.isfunction(function) and function.__module__.startswith("exactgbm")
            if is_ours and (name[0] != "_" or name == "__getitem__"):
                found[name] = member
    return found


def describe(name, thing, described):
    """`described` holds the members that earlier classes had, and those classes' names."""
    parts = [f"### {name}"]
    if thing in (Audit, GainCurve, ObjectiveTrace, egb.CrossValidation):
        parts.append("Fields: " + ", ".join(f"`{its}`" for its in thing.__annotations__) + ".")
    else:
        signature = textwrap.fill(call(name, thing), 100, subsequent_indent="    ")
        parts.append(f"```text\n{signature}\n```")
    parts.append(markdown(thing))
    own = members(thing) if inspect.isclass(thing) else {}
    if sources := {described[member] for member in own.values() if member in described}:
        parts.append(f"Members that are not listed here are as for `{min(sources)}`.")
    for key, member in own.items():
        if described.setdefault(member, name) == name and member.__doc__:
            head = key if isinstance(member, property) else call(key, member)
            parts.append(f"**`{head}`**: {markdown(member)}")
    return parts


def page():
    links = (f"[{title}](#{title.lower().replace(' ', '-')})" for title in SECTIONS)
    parts, described = [OPENING.rstrip(), " · ".join(links)], {}
    for title, (opening, things) in SECTIONS.items():
        parts += [f"## {title}", opening]
        for name, thing in things.items():
            parts += describe(name, thing, described)
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
