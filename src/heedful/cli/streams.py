"""Keeping standard output for a protocol, whatever a model's library prints."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

_STDOUT, _STDERR = 1, 2


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """This moves the descriptor too, for what native code and child processes write."""
    sys.stdout.flush()
    kept = os.dup(_STDOUT)
    try:
        give_up_stdout()
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, _STDOUT)
        os.close(kept)


def give_up_stdout() -> None:
    os.dup2(_STDERR, _STDOUT)
