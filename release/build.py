"""Build wheels into dist/ for other platforms, through the project's own CMake files. Needs Linux.

python release/build.py --pythons 3.12 3.13 --targets windows macos
"""

import argparse
import os
import shlex
import sys
from pathlib import Path

from inspection import check_wheel
from targets import DIST, TARGETS, WORK, Target, digits, run

# The C++ library of glibc 2.28's systems is too old, so each module has a hidden one.
OWN_LIBRARY = "-static-libstdc++ -Wl,--exclude-libs,ALL,--as-needed"


def options_for(description: str | None, targets: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    own = "{}.{}".format(*sys.version_info)
    # A name such as python3.12 stands for its version.
    parser.add_argument(
        "--pythons", nargs="+", default=[own], type=lambda name: version_in(name, own)
    )
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=targets)
    return parser.parse_args()


def version_in(name: str, default: str) -> str:
    version = Path(name).name.removeprefix("python")
    return default if version in ("", "3") else version


def zig_program(folder: Path, name: str, *arguments: str) -> Path:
    """CMake wants each tool as one program."""
    command = shlex.join([sys.executable, "-m", "ziglang", *arguments])
    write_if_changed(folder / name, f'#!/bin/sh\nexec {command} "$@"\n')
    (folder / name).chmod(0o755)
    return folder / name


def write_if_changed(path: Path, text: str) -> None:
    """So that a second build is incremental."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def toolchain(target: Target) -> Path:
    folder = WORK / f"toolchain-{target.conda}"
    settings: dict[str, str | Path] = {
        "SYSTEM_NAME": target.system,
        "SYSTEM_PROCESSOR": target.processor,
    }
    if target.zig:
        settings |= {
            "CXX_COMPILER": zig_program(folder, "c++", "c++", "-target", target.zig, "-g0"),
            "AR": zig_program(folder, "ar", "ar"),
            "RANLIB": zig_program(folder, "ranlib", "ranlib"),
            "INSTALL_NAME_TOOL": "true",
            "LINK_DEPENDS_USE_LINKER": "OFF",
            "MODULE_LINKER_FLAGS_INIT": "-s",
            "USER_MAKE_RULES_OVERRIDE_CXX": Path(__file__).resolve().with_name("zig.cmake"),
        }
    else:
        # conda-forge's own specs would write the compiler's folder into every module.
        (specs,) = target.gcc().glob(f"lib/gcc/{target.triple}/*/builtin.specs")
        settings |= {
            "CXX_COMPILER": target.gcc() / "bin" / f"{target.triple}-g++",
            "CXX_FLAGS_INIT": "-Wno-psabi",
            "MODULE_LINKER_FLAGS_INIT": f"-s -specs={specs} {OWN_LIBRARY}",
        }
    lines = (f'set(CMAKE_{name} "{value}")\n' for name, value in settings.items())
    write_if_changed(folder / "toolchain.cmake", "".join(lines))
    return folder / "toolchain.cmake"


def build(target: Target, python: str) -> None:
    """All the Pythons share one build folder, so that the core compiles once."""
    home, is_windows = target.python(python), target.system == "Windows"
    settings = {
        "build-dir": WORK / f"build-{target.conda}",
        "wheel.tags": target.full_tag(python),
        "install.strip": "false",
        "cmake.toolchain-file": toolchain(target),
        "cmake.python-hints": "false",
        "cmake.define.EXACTGBM_UNITY": "ON",
        "cmake.define.Python_EXECUTABLE": sys.executable,
        "cmake.define.Python_INCLUDE_DIR": home
        / "include"
        / ("" if is_windows else f"python{python}"),
    }
    if is_windows:
        settings["cmake.define.Python_LIBRARY"] = home / "libs" / f"python{digits(python)}.lib"
    environment = os.environ | {"SETUPTOOLS_EXT_SUFFIX": target.suffix.format(digits(python))}
    # CMake would keep the flags of an earlier toolchain, and the headers of another Python.
    (WORK / f"build-{target.conda}" / "CMakeCache.txt").unlink(missing_ok=True)
    for earlier in DIST.glob(f"exactgbm-*-{target.full_tag(python)}.whl"):
        earlier.unlink()
    print(f"Building {target.full_tag(python)}")
    run(
        *(
            sys.executable,
            "-m",
            "pip",
            "wheel",
            ".",
            "--quiet",
            "--no-deps",
            "--no-build-isolation",
        ),
        *("--disable-pip-version-check", "--wheel-dir", DIST),
        *(f"--config-settings={name}={value}" for name, value in settings.items()),
        environment=environment,
    )
    check_wheel(target, python)


if __name__ == "__main__":
    options = options_for(__doc__, list(TARGETS))
    for name in options.targets:
        for version in options.pythons:
            build(TARGETS[name], version)
