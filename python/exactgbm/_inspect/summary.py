"""A model in one line of text, and as a small table for notebooks."""

import html
import math

from .._model.model import Model
from .._params.table import BY_SPELLING
from .dumps import feature_name
from .importance import importance

_TOP_FEATURES = 10
_LONGEST_TEXT = 200


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def as_text(model: Model) -> str:
    best = model.attributes.get("best_iteration")
    rounds = counted(len(model.rounds), "round") + (f" (best: {best})" if best else "")
    return f"{model.objective}, {rounds}, {counted(model.schema.features, 'feature')}"


def as_html(model: Model) -> str:
    rows = [f"<tr>{_entry(name, 'th')}{_entry(text)}</tr>" for name, text in _facts(model).items()]
    gains = importance(model, "total_gain")
    total = math.fsum(gains.values())
    if total > 0:
        rows.append(f"<tr>{_entry('Feature', 'th')}{_entry('Share of the total gain', 'th')}</tr>")
        for feature in sorted(gains, key=lambda feature: -gains[feature])[:_TOP_FEATURES]:
            name, share = feature_name(model.schema.names, feature), gains[feature] / total
            bar = f"display:inline-block;height:0.8em;width:{14 * share:.2f}em;background:#4c78a8"
            rows.append(
                f'<tr>{_entry(name)}<td style="text-align:left">'
                f'<span style="{bar}"></span> {share:.1%}</td></tr>'
            )
    # These classes keep the notebooks' MathJax from reading what lies between two $ as a formula.
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'
        '<caption style="caption-side:top;text-align:left"><b>exactgbm.Booster</b></caption>'
        f"{''.join(rows)}</table>"
    )


def _facts(model: Model) -> dict[str, str]:
    trees, attributes = model.trees(), model.attributes
    leaves = sum((len(tree) + 1) // 2 for tree in trees)
    facts = {"Objective": model.objective, "Rounds": f"{len(model.rounds):,}"}
    if "best_iteration" in attributes:
        score = (
            f", score {float(attributes['best_score']):.6g}" if "best_score" in attributes else ""
        )
        facts["Best round"] = attributes["best_iteration"] + score
    facts["Trees"] = f"{len(trees):,}, with {leaves:,} leaves"
    categorical = len(model.schema.categorical)
    facts["Features"] = f"{model.schema.features:,}" + (
        f", {categorical:,} categorical" if categorical else ""
    )
    changed = [
        f"{name}={value}"
        for name, value in model.latest_params().items()
        if name != "objective" and value != BY_SPELLING[name].default
    ]
    return facts | ({"Parameters": ", ".join(changed)} if changed else {})


def _entry(text: str, tag: str = "td") -> str:
    if len(text) > _LONGEST_TEXT:
        text = text[:_LONGEST_TEXT] + "…"
    # A lone surrogate, which a name can hold, would make the notebook's message invalid UTF-8.
    shown = html.escape(text).encode(errors="replace").decode()
    return f'<{tag} style="text-align:left;max-width:30em;overflow-wrap:anywhere">{shown}</{tag}>'
