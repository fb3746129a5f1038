"""The platforms that wheels are built for, and the tools that each needs."""

import asyncio
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import rattler
from rattler.package_streaming import download_and_extract

ROOT = Path(__file__).resolve().parents[1]
WORK, DIST = ROOT / "build" / "release", ROOT / "dist"


@dataclass(frozen=True)
class Target:
    conda: str  # conda-forge's name for it
    tag: str
    system: str  # CMake's name for it
    processor: str
    suffix: str  # of an extension module, with {} for the Python's digits
    zig: str = ""  # its name for Zig's Clang, unless GCC builds it

    def wheel(self, python: str) -> Path:
        found = sorted(DIST.glob(f"exactgbm-*-{self.full_tag(python)}.whl"))
        if len(found) != 1:
            raise SystemExit(
                f"expected one wheel for {self.full_tag(python)} in {DIST}; run make wheels"
            )
        return found[0]

    def full_tag(self, python: str) -> str:
        return f"cp{digits(python)}-cp{digits(python)}-{self.tag}"

    def python(self, version: str) -> Path:
        """Return the folder of that platform's own Python."""
        specs = f"python={version}", f"python_abi * *_cp{digits(version)}"
        return conda_folder(f"python-{version}-{self.conda}", self.conda, *specs)

    def gcc(self) -> Path:
        """Return the folder of a GCC that links against glibc 2.28."""
        specs = f"gxx_impl_{self.conda}=14", f"sysroot_{self.conda}=2.28"
        return conda_folder(f"gcc-{self.conda}", str(rattler.Subdir.current()), *specs)

    @property
    def triple(self) -> str:
        return f"{self.processor}-conda-linux-gnu"


# On Linux, Python ends threads through GCC's unwinder, which Zig's C++ library cannot follow.
TARGETS = {
    "linux-x86_64": Target(
        "linux-64", "manylinux_2_28_x86_64", "Linux", "x86_64", ".cpython-{}-x86_64-linux-gnu.so"
    ),
    "linux-aarch64": Target(
        "linux-aarch64",
        "manylinux_2_28_aarch64",
        "Linux",
        "aarch64",
        ".cpython-{}-aarch64-linux-gnu.so",
    ),
    "windows": Target(
        "win-64", "win_amd64", "Windows", "AMD64", ".cp{}-win_amd64.pyd", "x86_64-windows-gnu"
    ),
    # Apple's library prints doubles from 13.3 on, and tags name only whole releases.
    "macos": Target(
        "osx-arm64",
        "macosx_14_0_arm64",
        "Darwin",
        "arm64",
        ".cpython-{}-darwin.so",
        "aarch64-macos.14.0",
    ),
}
_SYSTEMS = {"__linux": "5.10", "__glibc": "2.28", "__unix": "0", "__win": "10", "__osx": "14"}


def digits(python: str) -> str:
    return python.replace(".", "")


def conda_folder(name: str, platform: str, *specs: str) -> Path:
    """Install packages of conda-forge into a folder of their own, once."""
    folder = WORK / name
    if not (folder / "ready").exists():
        print(f"Installing {' '.join(specs)} for {platform} from conda-forge into {folder}")
        asyncio.run(_install(folder, platform, specs))
        (folder / "ready").touch()
    return folder


async def _install(folder: Path, platform: str, specs: tuple[str, ...]) -> None:
    systems = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in _SYSTEMS.items()
    ]
    records = await rattler.solve(
        ["conda-forge"], specs, platforms=[platform, "noarch"], virtual_packages=systems
    )
    if platform.startswith("osx"):  # only a Mac can install them, and only the headers are needed
        (python,) = (its for its in records if its.name.normalized == "python")
        await download_and_extract(rattler.Client(), python.url, folder, python.sha256)
        return
    await rattler.install(records, folder, platform=rattler.Subdir(platform), show_progress=False)


def require_program(program: str, *packages: str) -> None:
    if not shutil.which(program):
        print(f"{program} is missing. Installing Debian's {' and '.join(packages)} with apt-get.")
        run("apt-get", "update", "-qq")
        run("apt-get", "install", "-qq", "-y", "--no-install-recommends", *packages)


def run(*command: str | Path, environment: dict[str, str] | None = None) -> None:
    sys.stdout.flush()
    # The output is passed on, since under Wine, Python cannot start if it writes to a file.
    with subprocess.Popen(
        command,
        env=environment,
        cwd=ROOT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        assert process.stdout is not None
        while piece := os.read(process.stdout.fileno(), 4096):
            os.write(sys.stdout.fileno(), piece)
    status = process.returncode
    if status != 0:
        raise SystemExit(f"this failed with status {status}: {' '.join(map(str, command))}")
