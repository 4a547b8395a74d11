"""Picks the command, runs it, and turns errors into messages and exit statuses."""

import argparse
import io
import os
import re
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module
from typing import NoReturn

from heedful.cli.commands import COMMANDS, GROUPS
from heedful.core.errors import HeedfulError

_TAKE_A_VALUE = ("--store", "--namespace", "--clearance", "--embedder")
_INPUT_ERROR = 2
# As a shell reports death by SIGINT and by SIGPIPE.
_INTERRUPTED = 130
_PIPE_CLOSED = 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(_without_passwords(message))


def _without_passwords(message: str) -> str:
    """A usage error quotes its arguments, and a database's URL in the wrong place is one of them."""
    return re.sub(r"(?is)(://|postgres(?:ql)?:/|password=).*", r"\1...", message)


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
    if name is None:
        print(f"heedful {import_module('heedful').__version__}" if "--version" in arguments else _overview())
        return 0
    if name not in COMMANDS:
        guess = "".join(f" Did you mean {close}?" for close in get_close_matches(name, COMMANDS, n=1))
        raise HeedfulError(
            f"There is no command {_without_passwords(name)[:40]!r}.{guess} `heedful --help` lists them."
        )
    location, summary = COMMANDS[name]
    module, function = location.split(":")
    parser = _Parser(f"heedful {name}", description=f"{summary}.", allow_abbrev=False)
    run = getattr(import_module(f"heedful.cli.{module}"), function)(parser)
    return run(parser.parse_args(arguments)) or 0


def _take_command(arguments: list[str]) -> str | None:
    """Remove the command's name from the arguments. The common options may stand before it."""
    for place, argument in enumerate(arguments):
        if not argument.startswith("-") and (place == 0 or arguments[place - 1] not in _TAKE_A_VALUE):
            return arguments.pop(place)
    return None


def _overview() -> str:
    lines = ["usage: heedful COMMAND [OPTIONS]", "", "Long-term memory for AI agents that knows what it may act on."]
    for title, commands in GROUPS.items():
        lines += ["", f"{title}:", *(f"  {name:<11}{summary}" for name, (_, summary) in commands.items())]
    return "\n".join([*lines, "", "`heedful COMMAND --help` shows a command's options; `--version` the version."])
