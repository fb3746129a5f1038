"""What can be checked of a wheel without running it."""

import json
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pefile
from macholib import mach_o
from macholib.MachO import MachO

from targets import ROOT, WORK, Target, digits

MODULES = ("_core", "_model/row", "cython_api")
# Each must have NEON's instructions. They are templates and functions of the *_kernels.cpp files.
HOT_KERNELS = (
    *("fill_all_lanes<", "subtract(", "scan_bins<", "score_cuts(", "divide_by<", "pick_by<"),
    *("divide(unsigned char", "pick(unsigned char", "pick_by_lanes<", "pick_lane(", "comb("),
    *("find<", "occupied(", "steady_gradients(", "softmax_gradients(", "predictions("),
    *("encode<", "add_trees(", "outermost(", "widen_ranges("),
)


def require(holds: object, message: str) -> None:
    if not holds:
        raise SystemExit(f"the wheel is faulty: {message}")


def check_wheel(target: Target, python: str) -> None:
    wheel = target.wheel(python)
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
        for module in MODULES:
            path = Path(folder, "exactgbm", module + target.suffix.format(digits(python)))
            require(path.exists(), f"it lacks {path.name}")
            require(
                f"PyInit_{Path(module).name}".encode() in path.read_bytes(),
                f"{path.name} has no entry",
            )
            {"Linux": check_elf, "Windows": check_pe, "Darwin": check_mach_o}[target.system](
                path, target, python
            )
        binaries = [its for its in archive.namelist() if its.endswith((".so", ".pyd"))]
        require(len(binaries) == len(MODULES), f"it holds modules of another build: {binaries}")
    if target.system == "Linux":
        report = subprocess.check_output(
            [sys.executable, "-m", "auditwheel", "show", "--json", wheel]
        )
        tag = json.loads(report)["overall_tag"]
        glibc = re.fullmatch(rf"manylinux_2_(\d+)_{target.processor}", tag)
        require(glibc and int(glibc[1]) <= 28, f"auditwheel gives it the tag {tag}")
    if target.processor == "aarch64":
        check_neon(target)
    print(f"{wheel.relative_to(ROOT)} is sound")


def check_elf(path: Path, target: Target, python: str) -> None:
    readelf = target.gcc() / "bin" / f"{target.triple}-readelf"
    entries = subprocess.check_output([readelf, "--dynamic", path], text=True)
    require(not re.search("RPATH|RUNPATH", entries), f"{path.name} names a folder of this machine")


def check_pe(path: Path, target: Target, python: str) -> None:
    with pefile.PE(path) as image:
        needed = {its.dll.decode().lower() for its in image.DIRECTORY_ENTRY_IMPORT}
    # Windows itself has these, and the C runtime behind api-ms-win-crt.
    given = rf"python{digits(python)}\.dll|(kernel32|ntdll|advapi32)\.dll|api-ms-win-(crt|core)-.*"
    lacking = [name for name in needed if not re.fullmatch(given, name)]
    require(not lacking, f"{path.name} needs {lacking}")


def check_mach_o(path: Path, target: Target, python: str) -> None:
    (header,) = MachO(str(path)).headers
    commands = {load.cmd: command for load, command, _ in header.commands}
    libraries = {name for _, _, name in header.walkRelocatables()}
    require(
        mach_o.CPU_TYPE_NAMES[header.header.cputype] == "ARM64", f"{path.name} is not for arm64"
    )
    require(libraries <= {"/usr/lib/libSystem.B.dylib"}, f"{path.name} needs {libraries}")
    require(mach_o.LC_CODE_SIGNATURE in commands, f"{path.name} is not signed")
    least = commands[mach_o.LC_BUILD_VERSION].minos
    require(
        f"macosx_{least >> 16}_{least >> 8 & 255}_arm64" == target.tag,
        f"{path.name} is for another macOS",
    )


def check_neon(target: Target) -> None:
    objdump = target.gcc() / "bin" / f"{target.triple}-objdump"
    objects = sorted((WORK / f"build-{target.conda}").rglob("*_kernels.cpp.o"))
    listing = subprocess.check_output([objdump, "--disassemble", "--demangle", *objects], text=True)
    functions = re.findall(r"^\w+ <(.*)>:\n((?:.+\n)*)", listing, re.MULTILINE)
    for kernel in HOT_KERNELS:
        bodies = [
            body for name, body in functions if f")::{kernel}" in name and ".cold" not in name
        ]
        vectorised = all(re.search(r"\bv\d+\.(2d|4s|8h|16b)\b", body) for body in bodies)
        require(bodies and vectorised, f"the kernel {kernel}… does not use NEON")
