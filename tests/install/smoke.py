"""Train with an installed package, in an environment that has nothing but its requirements."""

import hashlib
import pydoc
import sys
from importlib import metadata
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import numpy as np

import exactgbm as egb
from exactgbm._basics.extras import REQUIREMENTS

package = Path(egb.__file__).parent
assert package.is_relative_to(sys.prefix), package
installed = {its.name.lower() for its in metadata.distributions()} - {"pip", "setuptools", "wheel"}
assert installed == {"exactgbm", "narwhals", "numpy", "tqdm"}, installed
assert metadata.version("exactgbm") == egb.__version__

compiled = {path.name.split(".")[0] for path in package.rglob(f"*{EXTENSION_SUFFIXES[0]}")}
assert "_core" in compiled and compiled == {path.stem for path in package.rglob("*.pyi")}, compiled
assert (package / "py.typed").exists() and any(package.glob("*.pxd"))

x = np.arange(30_000).reshape(-1, 3) * 7919 % 10_007
y = x[:, 0] + x[:, 1] > 10_000
booster = egb.train({"objective": "binary:logistic"}, egb.DMatrix(x, y), 20)
loaded = egb.Booster(model_file=booster.save_raw())
assert np.mean((loaded.predict(x) > 0.5) == y) > 0.98
assert loaded.predict_row(x[0]) == booster.predict(x[:1])[0]
assert "plot_tree" in pydoc.plain(pydoc.render_doc(egb))

for extra, use in {
    "sklearn": lambda: egb.ExactGBMRegressor,
    "plot": lambda: egb.plot_tree(booster),
    "shap": lambda: egb.explain(booster, x),
    "pandas": booster.trees_to_dataframe,
}.items():
    try:
        use()
    except ImportError as error:
        assert f'pip install "{REQUIREMENTS[extra]}"' in str(error), error
    else:
        raise AssertionError(f"the extra {extra} was not missed")

print("The model's SHA-256 starts with", hashlib.sha256(booster.save_raw()).hexdigest()[:16])
