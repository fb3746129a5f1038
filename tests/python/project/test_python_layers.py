"""The Python package's imports run one way, and each class keeps its private members to itself."""

import ast
import graphlib
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest

from exactgbm import _core

PACKAGE = Path(__file__).parents[3] / "python" / "exactgbm"
# From the bottom up. A module imports from its own sub-package, and from earlier lines.
LAYERS = [
    {"_core", "_basics"},
    {"_params", "_data"},
    {"_model", "callback"},
    {"_formats", "_train"},
    {"_inspect", "_auto"},
    {"_xgboost", "_cutoffs"},
    {"_api"},
    {"_estimators", "_plots", "cython_api", "_old_pickles"},
    {"sklearn", "dask", "core", "plotting", "training"},
    {"__init__"},
]
# A public class can have no further public members. So beside it, in its own module, stand the
# functions through which the package reaches what it holds.
DOORS = {
    "exactgbm._api.booster": {"state_of", "view_of"},
    "exactgbm._api.dmatrix": {"dataset_of", "matrix_of"},
    "exactgbm._api.holder": {"first_round_of", "held_still", "input_for"},
    "exactgbm.dask._matrix": {"spread_of"},
}
# Other libraries document these: a named tuple's, a Dask collection's, and one of `sys`. The last
# is what scikit-learn's `clone` carries over, and so ours must too.
FOREIGN_MEMBERS = {"_replace", "_meta", "_current_frames", "_metadata_request"}


def name_of(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)


# A compiled module is known by its Cython source, or else by its stub.
PATHS = {name_of(path): path for end in ("pyi", "pyx", "py") for path in PACKAGE.rglob(f"*.{end}")}
PYTHON = {name: path for name, path in PATHS.items() if path.suffix == ".py"}


def parsed(path):
    """Of a Cython file, only the imports."""
    text = path.read_text("utf-8")
    if path.suffix == ".pyx":
        text = "\n".join(re.findall(r"^ *((?:from \S+ )?import .*)", text, re.MULTILINE))
    return ast.parse(text)


def module_named(name):
    return next((its for its in (name, f"{name}.__init__") if its in PATHS), None)


def imports(module):
    """Pairs of a module of ours and the name taken from it, from anywhere in the file."""
    for node in ast.walk(parsed(PATHS[module])):
        if isinstance(node, ast.Import):
            yield from (
                (module_named(its.name), "") for its in node.names if module_named(its.name)
            )
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            for its in node.names if source.partition(".")[0] == "exactgbm" else ():
                inner = module_named(f"{source}.{its.name}")
                yield (inner, "") if inner else (module_named(source), its.name)


GRAPH = {module: {source for source, _ in imports(module)} for module in PATHS}


def part_of(module):
    return module.split(".")[1]


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def trespasses(tree, doors=()):
    """The private members that code uses on anything but itself, its own class, or in a door."""
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    for top in tree.body:
        owners = classes if getattr(top, "name", None) in doors else [top] if top in classes else []
        allowed = FOREIGN_MEMBERS.union(*map(members_of, owners))
        for node in ast.walk(top):
            match node:
                case ast.Attribute(value=ast.Name(id="self")):
                    pass
                case (
                    ast.Attribute(attr=name)
                    | ast.Call(
                        func=ast.Name(id="getattr" | "hasattr" | "setattr"),
                        args=[_, ast.Constant(value=name), *_],
                    )
                ) if is_private(name) and name not in allowed:
                    yield name


def members_of(definition):
    for node in ast.walk(definition):
        match node:
            case (
                ast.FunctionDef(name=name)
                | ast.Name(id=name, ctx=ast.Store())
                | ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store())
            ):
                yield name


def test_every_part_has_a_layer():
    assert set(map(part_of, PATHS)) == set().union(*LAYERS)


@pytest.mark.parametrize("part", sorted(set().union(*LAYERS)))
def test_a_part_imports_only_itself_and_lower_layers(part):
    height = next(at for at, layer in enumerate(LAYERS) if part in layer)
    allowed = {part}.union(*LAYERS[:height])
    used = [(its, source) for its in PATHS if part_of(its) == part for source in GRAPH[its]]
    assert used or part == "_core"
    assert [pair for pair in used if part_of(pair[1]) not in allowed] == []


def test_no_modules_import_each_other_in_a_circle():
    order = list(graphlib.TopologicalSorter(GRAPH).static_order())  # raises CycleError
    assert order[-1] in ("exactgbm.__init__", "exactgbm.dask.__init__")


def test_no_module_imports_a_private_name():
    assert [(its, name) for its in PATHS for _, name in imports(its) if is_private(name)] == []


def test_no_code_touches_the_private_members_of_another_class():
    found = {its: set(trespasses(parsed(path), DOORS.get(its, ()))) for its, path in PYTHON.items()}
    for module in PATHS.keys() - PYTHON.keys():
        found[module] = re.findall(
            r"(?<!self)(?<!exactgbm)\._[a-z]\w*", PATHS[module].read_text("utf-8")
        )
    assert {module: names for module, names in found.items() if names} == {}


def test_the_search_for_private_members_tells_own_ones_from_others():
    source = """
class A:
    def f(self, other, b):
        self._own = other._own + b._theirs + self.b._inner + getattr(b, "_asked")
def door(a): return a._own, a._unknown
def stranger(a): return a._own
"""
    found = sorted(trespasses(ast.parse(source), {"door"}))
    assert found == ["_asked", "_inner", "_own", "_theirs", "_unknown"]


def test_no_module_lists_objectives():
    """The core's catalogue has their traits. Code may name a single objective, as a default."""
    known, lists = set(_core.objective_names()), []
    for module, path in PYTHON.items():
        for node in ast.walk(parsed(path)):
            children = ast.iter_child_nodes(node)
            named = known & {its.value for its in children if isinstance(its, ast.Constant)}
            lists += [(module, named)] * (len(named) > 1)
    assert lists == []


def test_only_one_module_asks_which_system_this_is():
    asks = re.compile(r"sys\.platform|os\.name|platform\.system|hasattr\(os,|/proc/|/sys/")
    asking = [module for module, path in PYTHON.items() if asks.search(path.read_text("utf-8"))]
    assert asking == ["exactgbm._basics.system"]
