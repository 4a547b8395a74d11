"""Masking what a tool gives in pieces, where a secret may begin in one piece and end in a later one."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from typing import Any

from heedful.calls.parse.arguments import rewrite_text
from heedful.secrets.vault import Secrets

# A text that this many items of other kinds have followed is not going on, and must not stall them.
_LONGEST_PAUSE = 16


@dataclass(slots=True)
class _Held:
    item: Any = field(repr=False)
    texts: dict[Hashable, str] = field(repr=False)
    """By lane. The nth text in each item of one type continues the nth in the one before, as a chunk's `delta` does."""
    masked: dict[str, str] = field(default_factory=dict, repr=False)


class StreamMask:
    """Give it each item, and pass on what it gives back. Every item comes out, in order.

    An item waits only while its end could be the start of a secret. The handle stands where the secret began.
    """

    def __init__(self, secrets: Callable[[], Secrets], clearance: frozenset[str] = frozenset()) -> None:
        self._secrets = secrets
        self._clearance = clearance
        self._held: list[_Held] = []

    def feed(self, item: Any) -> list[Any]:
        self._held.append(_Held(item, {(type(item), place): text for place, text in enumerate(_texts(item))}))
        return self._release(is_over=False)

    def end(self) -> list[Any]:
        """What still waits. Call it when the stream ends, or before raising its error."""
        return self._release(is_over=True) if self._held else []

    def _release(self, *, is_over: bool) -> list[Any]:
        secrets = self._secrets()
        lanes: defaultdict[Hashable, list[int]] = defaultdict(list)
        for place, held in enumerate(self._held):
            for lane in held.texts:
                lanes[lane].append(place)
        # Each is the first and the last item that must go out together.
        joined: list[tuple[int, int]] = []
        for lane, places in lanes.items():
            may_go_on = not is_over and len(self._held) - places[-1] <= _LONGEST_PAUSE
            joined += self._join(secrets, lane, places, may_go_on=may_go_on)
        count = len(self._held)
        for first, last in sorted(joined, reverse=True):
            count = first if first < count <= last else count
        ready, self._held = self._held[:count], self._held[count:]
        return [rewrite_text(held.item, partial(self._mask, secrets, held)) for held in ready]

    def _join(self, secrets: Secrets, lane: Hashable, places: list[int], *, may_go_on: bool) -> list[tuple[int, int]]:
        """Mask the secrets that run across a lane's items, and say which items each ties together."""
        texts = [self._held[place].texts[lane] for place in places]
        whole, ends = "".join(texts), list(accumulate(map(len, texts)))
        starts = [0, *ends[:-1]]

        def over(start: int, end: int) -> list[int]:
            return [n for n in range(len(texts)) if starts[n] < end and start < ends[n]]

        found = secrets.withheld(whole, self._clearance) if len(texts) > 1 else []
        split = [some for start, end, _ in found if len(some := over(start, end)) > 1]
        for n in {n for some in split for n in some}:
            parts, done = [], starts[n]
            for start, end, span in (one for one in found if one[0] < ends[n] and starts[n] < one[1]):
                parts += [whole[done:start], span.handle] if start >= starts[n] else []
                done = end
            self._held[places[n]].masked[texts[n]] = "".join([*parts, whole[done : ends[n]]])
        joined = [(places[some[0]], places[some[-1]]) for some in split]
        if may_go_on and (begun := over(secrets.unfinished(whole), len(whole))):
            joined.append((places[begun[0]], len(self._held)))
        return joined

    def _mask(self, secrets: Secrets, held: _Held, text: str) -> str:
        return held.masked[text] if text in held.masked else secrets.mask(text, self._clearance)


def _texts(item: Any) -> list[str]:
    found: list[str] = []

    def note(text: str) -> str:
        found.append(text)
        return text

    rewrite_text(item, note)
    return found
