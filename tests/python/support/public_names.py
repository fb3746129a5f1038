"""The public names and signatures. Run this file to add the new ones to public_names.txt."""

import importlib
import inspect
import pkgutil
from pathlib import Path

import exactgbm as egb
from exactgbm._params.table import BY_SPELLING

LISTING = Path(__file__).parents[1] / "public_names.txt"


def signature(function):
    """Without annotations, which may grow more exact."""
    arguments = inspect.signature(function).parameters.values()
    plain = [its.replace(annotation=its.empty) for its in arguments if its.name != "self"]
    return str(inspect.Signature(plain))


def members(name, kind):
    """Those that the package defines: scikit-learn's come and go with its releases."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("exactgbm")]
    own = {key for base in ours for key in (*vars(base), *inspect.get_annotations(base))}
    if hasattr(kind, "get_params"):  # an estimator keeps each argument as an attribute
        own -= inspect.signature(kind).parameters.keys()
    for key in sorted(own):
        member = inspect.getattr_static(kind, key, None)
        if key[0] != "_" and not key.endswith("_request"):
            yield f"{name}.{key}{signature(member) if inspect.isfunction(member) else ''}"


def public_names():
    modules = [its.name for its in pkgutil.iter_modules(egb.__path__) if its.name[0] != "_"]
    yield "modules: " + " ".join(modules)
    yield from (f"parameter {name}" for name in sorted(BY_SPELLING))
    exported = {name: getattr(egb, name) for name in dir(egb) if name[0] != "_"}
    for name in ("callback", "core", "dask", "plotting", "sklearn", "training"):
        module = importlib.import_module(f"exactgbm.{name}")
        exported |= {f"{name}.{key}": getattr(module, key) for key in module.__all__}
    exported |= {f"dask.{key}": getattr(egb.dask, key) for key in egb.dask._ESTIMATORS}
    seen = {}
    for name, value in sorted(exported.items()):
        if inspect.ismodule(value):
            continue
        if seen.setdefault(value, name) != name:
            yield f"{name} is {seen[value]}"
            continue
        if value is ValueError:
            yield f"{name} is ValueError"
            continue
        yield name + signature(value)
        if inspect.isclass(value):
            yield from members(name, value)
    for result in (egb.Audit, egb.GainCurve, egb.ObjectiveTrace):
        yield from members(f"result {result.__name__}", result)


if __name__ == "__main__":
    LISTING.write_text("".join(line + "\n" for line in public_names()))
