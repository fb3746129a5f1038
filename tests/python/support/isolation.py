"""Running a function in a new interpreter, whose limits and crashes stay its own."""

import inspect
import subprocess
import sys
from pathlib import Path


def run_alone(function, *arguments):
    """Call a test module's function with text arguments, and return the finished process."""
    code = f"import sys, {function.__module__} as m; m.{function.__name__}(*sys.argv[3:])"
    setup = "import sys; sys.path[:0] = sys.argv[1:3]; "
    folders = Path(inspect.getfile(function)).parent, Path(__file__).parent
    command = [sys.executable, "-c", setup + code, *folders, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def passes_alone(function, *arguments):
    child = run_alone(function, *arguments)
    assert child.returncode == 0, child.stderr


def process_status(field):
    """A number from Linux's /proc/self/status, such as Threads, or VmRSS in KiB."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field + ":"))
