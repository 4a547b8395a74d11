"""Picks the command, runs it, and turns errors into messages and exit statuses."""

import io
import os
import sys
from collections.abc import Sequence

from heedful.core.errors import HeedfulError

_TAKE_A_VALUE = ("--store", "--namespace", "--clearance", "--embedder")
_INPUT_ERROR = 2
# As a shell reports death by SIGINT and by SIGPIPE.
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except HeedfulError as error:
        from heedful.cli.output import inert

        print(f"heedful: {inert(str(error))}", file=sys.stderr)
        return _INPUT_ERROR
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes stdout again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    return status


def _dispatch(arguments: list[str]) -> int:
    name = _take_command(arguments)
    if name == "hook":
        # It runs before each of an agent's calls, and cannot wait for click to load.
        from heedful.cli import hook

        return hook.main(arguments)
    from heedful.cli import parsing

    return parsing.run(name, arguments)


def _take_command(arguments: list[str]) -> str | None:
    """Remove the command's name from the arguments. The common options may stand before it."""
    for place, argument in enumerate(arguments):
        if not argument.startswith("-") and (place == 0 or arguments[place - 1] not in _TAKE_A_VALUE):
            return arguments.pop(place)
    return None
