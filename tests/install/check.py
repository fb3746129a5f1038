"""Install the package into a clean environment outside the checkout, and run smoke.py there.

The environment is of the Python that runs this script. "git" installs the last commit.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FORMS = ("wheel", "sdist", "git")
PIP_INSTALL = ("-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile")


def run(*command: str | Path, folder: Path) -> None:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run(command, cwd=folder, env=environment, check=True)


def new_python(folder: Path) -> Path:
    venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    return folder / ("Scripts" if os.name == "nt" else "bin") / "python"


def requirement(form: str, folder: Path) -> str | Path:
    if form == "git":
        return f"git+{ROOT.as_uri()}"
    builder = new_python(folder / "builder")
    run(builder, *PIP_INSTALL, "build", folder=folder)
    run(builder, "-m", "build", "--quiet", f"--{form}", "--outdir", "dist", ROOT, folder=folder)
    (distribution,) = (folder / "dist").iterdir()
    return distribution


def check(form: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        python = new_python(folder / "clean")
        run(python, *PIP_INSTALL, requirement(form, folder), folder=folder)
        run(python, Path(__file__).resolve().with_name("smoke.py"), folder=folder)
    print(f"{form} installs and trains on Python {sys.version.split()[0]}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS)
    for chosen in parser.parse_args().forms:
        check(chosen)
