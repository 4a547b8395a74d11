"""`hook`. It runs before each of an agent's calls, so it imports next to nothing until it must answer by itself."""

import sys
import time

from heedful.cli.hook import client

_TO_ANSWER = 30
_LARGEST_EVENT = 20_000_000
_NO_EVENT = ("--install", "--uninstall", "--settings", "--help", "-h")


def main(arguments: list[str]) -> int:
    if any(word.partition("=")[0] in _NO_EVENT for word in arguments) or sys.stdin.isatty():
        from heedful.cli.hook import options

        args = options.parser().parse_args(arguments)
        from heedful.cli.hook import setup

        return setup.run(args)
    data, seconds, start = _event(), _deadline(arguments), time.monotonic()
    if len(data) > _LARGEST_EVENT:
        reply = client.stopped(f"the event is past the limit of {_LARGEST_EVENT:,} bytes. Make the call smaller")
    elif (answered := client.ask(arguments, data, seconds)) is not None:
        reply = answered
    else:
        from heedful.cli.hook import replying

        reply = replying.reply_once(arguments, data, seconds, spent=time.monotonic() - start)
    status, out, err = reply
    sys.stderr.write(err)
    sys.stdout.write(out)
    return status


def _event() -> bytes:
    try:
        return sys.stdin.buffer.read(_LARGEST_EVENT + 1)
    except OSError:
        return b""


def _deadline(arguments: list[str]) -> int:
    """Read without the parser, which refuses a wrong value later."""
    words = [part for word in arguments for part in word.split("=", 1)]
    given = [value for name, value in zip(words, words[1:], strict=False) if name == "--deadline"]  # noqa: RUF007
    return int(given[-1]) if given and given[-1].isdecimal() and 1 <= float(given[-1]) <= 3600 else _TO_ANSWER
