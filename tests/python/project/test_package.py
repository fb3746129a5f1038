"""What importing the package costs, and what it ships beside the code."""

import ast
import importlib
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import exactgbm as egb
from exactgbm._basics.extras import REQUIREMENTS

ROOT = Path(__file__).parents[3]
PACKAGE = Path(egb.__file__).parent
NEW_MODULES = """
import sys
import narwhals, numpy, threadpoolctl, tqdm
before = set(sys.modules)
from exactgbm import *
booster = train({}, DMatrix([[0], [1]], [0, 1]), 1)
booster.predict([[0]]), booster._repr_html_()
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""


def test_importing_and_training_load_no_extra():
    output = subprocess.check_output([sys.executable, "-c", NEW_MODULES], text=True)
    loaded = {name for name in output.split() if "cython" not in name}  # Cython's runtime types
    assert loaded - {"narwhals", "numpy", "tqdm"} == {"exactgbm"}


def test_messages_name_the_requirements_of_the_extras():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert [project["optional-dependencies"][name] for name in REQUIREMENTS] == [
        [its] for its in REQUIREMENTS.values()
    ]


@pytest.mark.skipif(not shutil.which("cmake"), reason="CMake is not installed")
@pytest.mark.parametrize("compiler", ["MSVC", "Clang"])
def test_microsofts_compiler_is_told_what_to_install(compiler):
    command = [
        "cmake",
        f"-DCMAKE_CXX_COMPILER_ID={compiler}",
        "-P",
        ROOT / "cmake" / "compiler.cmake",
    ]
    result = subprocess.run(command, capture_output=True, text=True)
    assert ("-TClangCL" in result.stderr) == bool(result.returncode) == (compiler == "MSVC")


@pytest.mark.parametrize("path", sorted(PACKAGE.rglob("*.pyi")), ids=lambda path: path.stem)
def test_the_stubs_list_what_the_compiled_modules_hold(path):
    parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
    module = importlib.import_module(".".join(parts))
    stub = ast.parse(path.read_text("utf-8"))
    declared = {its.name: its for its in stub.body if hasattr(its, "name")}
    own = {
        key: value
        for key, value in vars(module).items()
        if getattr(value, "__module__", None) == module.__name__ and key[0] != "_"
    }
    assert own.keys() == public(declared)
    for key, value in own.items():
        if isinstance(value, type):
            assert public(members_of(declared[key])) == public(vars(value)), key


def members_of(stub_class):
    methods = [its.name for its in stub_class.body if isinstance(its, ast.FunctionDef)]
    return methods + [its.target.id for its in stub_class.body if isinstance(its, ast.AnnAssign)]


def public(names):
    return {name for name in names if name[0] != "_"}
