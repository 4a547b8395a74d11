"""The process that answers events while an agent is at work.

It takes each event in its sender's folder and environment, one at a time, and opens the store anew for each. So it
keeps only what is slow to load, and its answer is the one that the sender would have reached.
"""

import marshal
import os
import signal
import socket
import sys
import time
from collections.abc import Sequence
from contextlib import redirect_stderr, suppress
from io import StringIO
from pathlib import Path

from heedful.cli.hook import client, replying

IDLE_SECONDS = 600
_WAKES_EVERY = 1
_TO_SEND = 5


def serve(listener: socket.socket, idle_seconds: float = IDLE_SECONDS) -> None:
    """Until it is idle, its socket is removed, or heedful or a library is changed."""
    path, watched = Path(listener.getsockname()), _installation()
    at_start, last = _stamps(watched), time.monotonic()
    os.chdir("/")
    listener.settimeout(_WAKES_EVERY)
    while path.exists() and time.monotonic() - last < idle_seconds:
        with suppress(OSError, EOFError), listener.accept()[0] as line:
            if _stamps(watched) != at_start:
                break
            _answer(line)
            last = time.monotonic()
    path.unlink(missing_ok=True)


def _answer(line: socket.socket) -> None:
    line.settimeout(_TO_SEND)
    line.sendall(client.READY)
    arguments, data, cwd, environment, seconds = marshal.loads(client.receive(line))
    # Past the deadline its sender has gone, and others are waiting. The signal ends this process.
    signal.alarm(seconds + 1)
    try:
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(environment)
        with redirect_stderr(StringIO()) as notices:
            status, out, err = replying.reply(arguments, data)
        line.sendall(marshal.dumps((status, out, notices.getvalue() + err)))
    finally:
        signal.alarm(0)
        os.chdir("/")


def _installation() -> list[str]:
    """heedful's files, and the folders of libraries, whose times change when one is installed or removed."""
    own = (file for file in Path(client.PACKAGE).rglob("*.*") if file.suffix != ".pyc")
    return [*map(str, own), *(folder for folder in sys.path if folder.endswith("-packages"))]


def _stamps(paths: Sequence[str]) -> list[tuple[int, int]] | None:
    try:
        return [(found.st_mtime_ns, found.st_ino) for found in map(os.stat, paths)]
    except OSError:
        return None


if __name__ == "__main__" and sys.argv[2] == client.PACKAGE:
    serve(socket.socket(fileno=int(sys.argv[1])))
