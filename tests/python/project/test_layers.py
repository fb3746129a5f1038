"""Includes run one way, and only the bindings know Python."""

import re
from pathlib import Path

import pytest

CSRC = Path(__file__).parents[3] / "csrc"
LAYERS = [
    {"runtime/system"},
    {"tuning"},
    {"runtime"},
    {"data"},
    {"gradients", "partition", "objective", "model"},
    {"distributed"},
    {"split"},
    {"split/enumerate", "split/histogram"},
    {"split/bounded"},
    {"grow"},
    {"bindings"},
]
SOURCES = sorted(CSRC.rglob("*.*"))
FOLDERS = sorted({path.parent.relative_to(CSRC).as_posix() for path in SOURCES})


def includes(folder):
    for path in sorted((CSRC / folder).glob("*.*")):
        for line in re.findall(r"^\s*#\s*include\s*(\S+)", path.read_text("utf-8"), re.MULTILINE):
            yield path.name, line


def test_every_folder_has_a_layer():
    assert set(FOLDERS) == set().union(*LAYERS)


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_includes_only_itself_and_lower_layers(folder):
    height = next(at for at, layer in enumerate(LAYERS) if folder in layer)
    allowed = {folder}.union(*LAYERS[:height])
    used = [(name, header, header[1:].rpartition("/")[0]) for name, header in includes(folder)]
    own = [entry for entry in used if entry[1].startswith('"') or entry[2] in FOLDERS]
    assert own
    assert [(name, header) for name, header, source in own if source not in allowed] == []


def test_only_the_bindings_know_python():
    python = re.compile(r"pybind11|Python\.h|numpy")
    knowing = {its for its in FOLDERS for _, header in includes(its) if python.search(header)}
    assert knowing == {"bindings"}


def test_few_places_ask_whether_a_shard_is_alone():
    asking = {
        path.relative_to(CSRC).as_posix()
        for path in SOURCES
        if re.search(r"\balone\(\)|shards\(\) [=!<>]", path.read_text("utf-8"))
    }
    deciding = {"runtime/peers.h", "tuning/cost_model.h", "tuning/cost_model.cpp"}
    assert asking - deciding == {"data/columns.cpp"}


def test_only_one_folder_knows_the_system():
    system = re.compile(
        r"<(unistd|windows|malloc|pthread|cpuid|sys/\w+)\.h>|_WIN32|__APPLE__|__linux"
    )
    knowing = {path.parent for path in SOURCES if system.search(path.read_text("utf-8"))}
    assert knowing == {CSRC / "runtime" / "system"}
