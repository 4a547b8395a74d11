"""The paths that a call touches without naming them, as far as a condition speaks of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.calls.parse.paths import is_absolute, may_touch, touches


def with_contents(call: ParsedCall, places: Sequence[str]) -> ParsedCall:
    """With those of the places that lie in a folder which it takes whole, or that one of its globs fits."""
    return _widened(call, places, _inside)


def with_folders(call: ParsedCall, places: Sequence[str]) -> ParsedCall:
    """With each path whose folder is unknown put where it shows a sign of being, as a block grant would read it."""
    return _widened(call, places, _located)


def _widened(call: ParsedCall, places: Sequence[str], more: Callable[[str, str, bool], Iterator[str]]) -> ParsedCall:
    def widen(step: Step, paths: tuple[str, ...]) -> tuple[str, ...]:
        whole = {*step.whole, *step.searches}
        found = (one for path in paths for place in places for one in more(path, place, path in whole))
        return tuple(dict.fromkeys([*paths, *found]))

    steps = tuple(
        replace(step, reads=widen(step, step.reads), writes=widen(step, step.writes), deletes=widen(step, step.deletes))
        for step in call.steps
    )
    return call if steps == call.steps else replace(call, steps=steps)


def _inside(path: str, place: str, whole: bool) -> Iterator[str]:
    parts, wanted = path.split("/"), place.rstrip("/").split("/")
    head, rest = parts[: len(wanted)], parts[len(wanted) :]
    if is_absolute(path) and touches("/".join(head) or "/", "/".join(wanted), whole=whole and not rest):
        if rest and len(head) == len(wanted):
            yield "/".join(wanted + rest)
        elif whole or (len(head) == len(wanted) and not place.endswith("/")):
            yield f"{place}*" if place.endswith("/") else place


def _located(path: str, place: str, whole: bool) -> Iterator[str]:
    parts, wanted = path.split("/"), place.rstrip("/").split("/")
    for start, name in enumerate(wanted) if may_touch(path, place) else ():
        if name in parts:
            yield (located := "/".join(wanted[:start] + parts[parts.index(name) :]))
            yield from _inside(located, place, whole)
