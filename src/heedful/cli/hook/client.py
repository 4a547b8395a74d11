"""Asking the resident process, which has the libraries and the model loaded. Nothing depends on its being there."""

# Importing pathlib would add a fifth to the time that an event takes.
# ruff: noqa: PTH100, PTH103, PTH108, PTH109, PTH118, PTH120, PTH123

import marshal
import os
import socket
import stat
import sys
import time
import zlib

Reply = tuple[int, str, str]
"""The exit status, standard output and standard error."""

BLOCKING = 2
"""Every agent takes this status for a refusal. Most let a call through on any other."""
READY = b"+"
PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

_LONGEST_QUEUE = 3
# These are read once, as a library or the model loads. The resident takes all others from each event.
_READ_AT_START = ("PYTHON", "HF_", "HEEDFUL_MODEL_DIR", "XDG_CACHE_HOME", "LANG", "LC_", "TZ")


def stopped(why: str) -> Reply:
    return BLOCKING, "", f"heedful: Stopped, since {why}.\n"


def too_late(seconds: int) -> Reply:
    return stopped(f"there was no answer in {seconds} s. Is the store locked? Or raise --deadline")


def folder() -> str:
    above = os.environ.get("XDG_RUNTIME_DIR") or os.environ.get("TMPDIR") or "/tmp"
    return os.path.join(os.path.abspath(above), f"heedful-{os.getuid() if hasattr(os, 'getuid') else ''}")


def address() -> str:
    """One for each user and installation."""
    fixed = sorted(pair for pair in os.environ.items() if pair[0].startswith(_READ_AT_START))
    return os.path.join(folder(), f"{zlib.crc32(ascii((sys.executable, PACKAGE, fixed)).encode()):08x}")


def ask(arguments: list[str], data: bytes, seconds: int) -> Reply | None:
    """None if there is no resident to be had, or it is busy or out of date."""
    if os.environ.get("HEEDFUL_RESIDENT") == "0" or sys.platform == "win32":
        return None
    end = time.monotonic() + seconds
    try:
        with socket.socket(socket.AF_UNIX) as line:
            line.settimeout(min(_LONGEST_QUEUE, seconds / 3))
            _connect(line)
            if line.recv(1) != READY:
                return None
            line.settimeout(end - time.monotonic())
            try:
                line.sendall(marshal.dumps((arguments, data, os.getcwd(), dict(os.environ), seconds)))
                line.shutdown(socket.SHUT_WR)
                status, out, err = marshal.loads(receive(line))
            except TimeoutError:
                return too_late(seconds)
            return status, out, err
    except (OSError, EOFError, ValueError):
        return None


def receive(line: socket.socket) -> bytes:
    return b"".join(iter(lambda: line.recv(1 << 20), b""))


def _connect(line: socket.socket) -> None:
    os.makedirs(folder(), 0o700, exist_ok=True)
    found = os.lstat(folder())
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError  # Someone else could be listening there.
    try:
        line.connect(address())
    except (FileNotFoundError, ConnectionRefusedError):
        _start(address())
        line.connect(address())


def _start(path: str) -> None:
    """The resident inherits a socket that already listens, and a lock that keeps a second from starting."""
    import fcntl
    import subprocess

    with open(f"{path}.lock", "ab") as lock, socket.socket(socket.AF_UNIX) as listener:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.path.lexists(path):
            os.unlink(path)
        listener.bind(path)
        listener.listen(64)
        subprocess.Popen(
            [sys.executable, "-P", "-m", "heedful.cli.hook.resident", str(listener.fileno()), PACKAGE],
            # An agent waits until all who hold the hook's output have closed it.
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=(lock.fileno(), listener.fileno()),
            start_new_session=True,
        )
