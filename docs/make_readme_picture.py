"""Draw the README's picture: python docs/make_readme_picture.py

The left panel trains all three libraries, with their default numbers of bins, on a label that jumps
where that of the benchmark `steps` does.
The right panel shows every speed-up that performance.md gives for training.
"""

import re
from pathlib import Path

import lightgbm
import matplotlib.pyplot as plt
import numpy as np
import xgboost
from PIL import Image

import exactgbm as egb

DOCS = Path(__file__).parent
ROWS, JUMP, ROUNDS = 100_000, 0.3, 100
OURS, XGBOOST, LIGHTGBM, GREY, LOSS = "#14365c", "#e08a1e", "#1b9e77", "#b4bcc4", "#b02a2a"


def draw_jump(ax):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(ROWS, 1))
    y = (x[:, 0] > JUMP) + rng.normal(0, 0.05, ROWS)
    params = {"objective": "reg:squarederror", "learning_rate": 0.1, "max_depth": 6}
    exact = egb.train(params, egb.DMatrix(x, y), ROUNDS)
    hist = xgboost.train(params, xgboost.DMatrix(x, y), ROUNDS)
    light_params = {**params, "objective": "l2", "verbose": -1}
    light = lightgbm.train(light_params, lightgbm.Dataset(x, y), ROUNDS)

    near = np.linspace(JUMP - 0.02, JUMP + 0.02, 1200)[:, None]
    shown = (near[0, 0] < x[:, 0]) & (x[:, 0] < near[-1, 0])
    ax.plot(x[shown], y[shown], ".", color=GREY, ms=2.5, label="generated rows")
    ax.plot(near, hist.inplace_predict(near), color=XGBOOST, lw=1.8, label="XGBoost hist")
    ax.plot(near, light.predict(near), color=LIGHTGBM, lw=1.8, ls="--", label="LightGBM")
    ax.plot(near, exact.predict(near), color=OURS, lw=2.2, label="exactgbm")
    ax.set(xlabel="feature (a close-up; its standard deviation is 1)", ylabel="label, prediction")
    ax.locator_params("x", nbins=5)
    ax.set_title("The split lands where the label jumps", loc="left", fontweight="bold")
    ax.legend(loc="upper left", frameon=False, markerscale=3)


def measured_speed_ups():
    """The sixth column of the rows that have a name and a size, such as 16,512 × 8."""
    page = (DOCS / "performance.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (\S+) \| [\d,]+ × \d+ (?:\| \S+ ){3}\| (\S+) \|", page, re.MULTILINE)
    return {name: float(speed_up) for name, speed_up in rows}


def draw_speed(ax):
    names, ratios = zip(*sorted(measured_speed_ups().items(), key=lambda row: row[1]), strict=True)
    ax.bar(names, ratios, color=[OURS if ratio >= 1 else LOSS for ratio in ratios])
    ax.axhline(1, color=GREY, lw=1.8, label="the faster of XGBoost hist and LightGBM")
    ax.tick_params("x", labelrotation=90, labelsize=8, length=0)
    ax.yaxis.set_major_formatter("{x:g}×")
    ax.set(ylabel="training speed, on two cores", yticks=range(6), xlim=(-0.8, len(names)))
    title = f"Training is faster in {sum(ratio > 1 for ratio in ratios)} of {len(ratios)} cases"
    ax.set_title(title, loc="left", fontweight="bold")
    ax.legend(loc="upper left", frameon=False)


if __name__ == "__main__":
    figure = plt.figure(figsize=(11, 3.6), layout="constrained")
    for panel, draw in zip(figure.subfigures(1, 2), [draw_jump, draw_speed], strict=True):
        ax = panel.subplots()
        ax.spines[["top", "right"]].set_visible(False)
        draw(ax)
    path = DOCS / "readme.png"
    figure.savefig(path, dpi=110)
    Image.open(path).convert("RGB").quantize().save(path, optimize=True)  # a smaller file
