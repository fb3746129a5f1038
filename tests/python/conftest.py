import os
import signal
import sys

import pytest

from exactgbm._basics import threads
from exactgbm._basics.limits import MAX_THREADS

os.environ["MPLBACKEND"] = "agg"  # no test may open a window
# A shell's background job starts with Ctrl-C ignored, and the tests that press it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    for mark, is_here in {"posix": os.name == "posix", "linux": sys.platform == "linux"}.items():
        if item.get_closest_marker(mark) and not is_here:
            pytest.skip(f"it needs {mark}")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture(autouse=True)
def threads_as_asked(monkeypatch):
    """A test that names its threads gets them, however few processors the machine has."""
    monkeypatch.setattr(threads, "processors", lambda: MAX_THREADS)
