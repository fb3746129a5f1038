"""Writing a file so that a reader finds either all of the old one or all of the new one."""

import os
import secrets
import stat
from contextlib import suppress
from pathlib import Path

from .system import replace_file

FilePath = str | os.PathLike[str]


class MissingFileError(FileNotFoundError, ValueError):
    """It is a ValueError too, since XGBoost's programs catch that as `XGBoostError`."""


def read_bytes(path: FilePath) -> bytes:
    try:
        return Path(path).expanduser().read_bytes()
    except FileNotFoundError as error:
        raise MissingFileError(error.errno, error.strerror, error.filename) from None


def write_atomically(path: FilePath, content: bytes) -> None:
    """Replace the file at `path`, or the one that it links to, and keep its permissions."""
    path = os.path.expanduser(path)
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        mode = None
    if mode is not None and not stat.S_ISREG(mode):
        # A pipe or a device has no content to lose, and must not be replaced by a file.
        with open(path, "wb") as stream:
            stream.write(content)
        return
    if mode is not None and not os.access(path, os.W_OK):
        raise PermissionError(f"{path!r} is read-only")

    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    draft = os.path.join(folder, f".exactgbm-{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "xb") as file:
            if mode is not None:
                os.chmod(draft, stat.S_IMODE(mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        replace_file(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None  # the draft's name means nothing
    finally:
        with suppress(OSError):
            os.unlink(draft)
