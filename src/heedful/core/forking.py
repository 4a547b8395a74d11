"""Makes a `fork` wait until no other thread is inside heedful.

A child has only the thread that forked. Whatever another one held then stays locked for ever: our own locks, and those
of SQLite, ONNX Runtime and Python's imports, which nobody can reset.
"""

# These two lock before a fork, and the last to register does so first. A thread that is inside may need their locks.
import concurrent.futures.thread  # noqa: F401
import inspect
import logging  # noqa: F401
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

_Class = TypeVar("_Class", bound=type)

_PATIENCE_SECONDS = 60
# A thread gives way only briefly, since one that is inside may be waiting for it.
_GIVING_WAY_SECONDS = 0.5

_changed = threading.Condition()
_inside: set[int] = set()
_forking: set[int] = set()
_preparations: list[Callable[[], None]] = []


@contextmanager
def postponed() -> Iterator[None]:
    """No other thread forks meanwhile. It can be nested, and can decorate a function."""
    if (thread := threading.get_ident()) in _inside:
        yield
        return
    try:
        with _changed:
            _changed.wait_for(lambda: not _forking, _GIVING_WAY_SECONDS)
            _inside.add(thread)
        yield
    finally:
        _inside.discard(thread)
        if _forking:
            with _changed:
                _changed.notify_all()


def postponed_by_methods(*, but: tuple[str, ...] = ()) -> Callable[[_Class], _Class]:
    """For a class: each public method postpones a fork. Leave out those that wait for a person."""

    def decorate(cls: _Class) -> _Class:
        for name, method in list(vars(cls).items()):
            if inspect.isfunction(method) and not name.startswith("_") and name not in but:
                setattr(cls, name, postponed()(method))
        return cls

    return decorate


def prepare_with(preparation: Callable[[], None]) -> None:
    """Call this before each fork, once the other threads are outside."""
    _preparations.append(preparation)


def _before() -> None:
    _changed.acquire()
    _forking.add(threading.get_ident())
    _changed.wait_for(lambda: _inside <= _forking, _PATIENCE_SECONDS)
    for preparation in _preparations:
        preparation()


def _in_parent() -> None:
    _forking.discard(threading.get_ident())
    _changed.notify_all()
    _changed.release()


def _in_child() -> None:
    global _changed
    _changed = threading.Condition()
    _forking.clear()
    _inside.intersection_update({threading.get_ident()})


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_parent=_in_parent, after_in_child=_in_child)
