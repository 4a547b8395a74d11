"""The values that a namespace knows to be secret, and where a note repeats one."""

import re
import string
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from heedful.core.handles import Hold, Span
from heedful.core.notes import Source
from heedful.secrets.mask import KnownValues

_SHORTEST = 6
# Factory defaults, placeholders and the words that stand beside a secret. Each turns up in notes by chance.
_COMMON = frozenset(
    """abc123 access account administrator anonymous backup change_me change-me changeit changeme client confidential
    customer database default developer development disabled docker dummy1 elastic enabled example expired grafana
    hidden internal invalid jenkins letmein localhost manager mariadb master minioadmin missing mongodb office operator
    optional oracle passcode passphrase passwd password postgres postgresql private production public qwerty rabbitmq
    raspberry readonly redacted required sample sandbox secret secrets server service staging standard support system
    temporary tester testing ubuntu undefined unknown username vagrant welcome wordpress""".split()  # noqa: SIM905
)
_SHAPE = str.maketrans(string.digits + string.ascii_letters, "0" * 10 + "a" * 52)


def is_distinctive(value: str) -> bool:
    """Whether another note that holds these characters must mean this secret."""
    steps = {(int(b) - int(a)) % 10 for a, b in pairwise(value)} if re.fullmatch(r"[0-9]+", value) else set()
    is_a_run = len(set(value)) == 1 or steps in ({1}, {9})
    return len(value) >= _SHORTEST and not is_a_run and value.lower() not in _COMMON


@dataclass(frozen=True, slots=True)
class Secret:
    """What all the notes that withhold one value say of it."""

    handle: str
    kinds: tuple[str, ...]
    source: Source
    """The highest source that has called it a secret."""
    is_found: bool
    """A detector or an operator found it in some note. Otherwise only repeats of it are left."""

    def joined(self, other: "Secret") -> "Secret":
        source = other.source if other.source.outranks(self.source) else self.source
        kinds = tuple(dict.fromkeys(self.kinds + other.kinds))
        return Secret(self.handle, kinds, source, self.is_found or other.is_found)


class Listing:
    """Distinctive values of one namespace. Where spans of one value have several handles, the first stands."""

    def __init__(self, spans: Iterable[Span] = ()) -> None:
        self.secrets: dict[str, Secret] = {}
        self.values = KnownValues(())
        self.shapes = KnownValues(())
        for span in spans:
            self.add(span)

    def add(self, span: Span) -> None:
        if not span.is_value or span.hold is Hold.FORMER or not is_distinctive(span.value):
            return
        self._put(span.value, Secret(span.handle, span.kinds, Source(span.source), span.hold is Hold.FOUND))

    def joined(self, other: "Listing") -> "Listing":
        """A copy, since other threads may be reading this one."""
        both = Listing()
        both.secrets, both.values, both.shapes = self.secrets.copy(), self.values.copy(), self.shapes.copy()
        for value, secret in other.secrets.items():
            both._put(value, secret)
        return both

    def _put(self, value: str, secret: Secret) -> None:
        self.secrets[value] = self.secrets.get(value, secret).joined(secret)
        self.values.add(value)
        # Without a digit, the shape is that of any word.
        if "credential" in secret.kinds and "0" in (shape := value.translate(_SHAPE)):
            self.shapes.add(shape)


@dataclass(frozen=True, slots=True)
class Known:
    """One namespace's view: its ancestors' listings and then its own, so that an ancestor's handle stands."""

    listings: Sequence[Listing] = ()
    withdrawn: Collection[str] = field(default=(), repr=False)
    """Values that an operator has called false alarms."""

    def get(self, value: str) -> Secret | None:
        found = None
        for listing in () if value in self.withdrawn else self.listings:
            if secret := listing.secrets.get(value):
                found = found.joined(secret) if found else secret
        return found

    def find(self, text: str) -> Iterator[tuple[int, int, Secret]]:
        for start, end in sorted({place for listing in self.listings for place in listing.values.find(text)}):
            if not _is_in_a_number(text, start, end) and (secret := self.get(text[start:end])):
                yield start, end, secret

    def look_alikes(self, text: str) -> list[tuple[int, int]]:
        """The places that have a known credential's pattern of digits and letters, whether or not they are it."""
        shape = text.translate(_SHAPE)
        places = {place for listing in self.listings for place in listing.shapes.find(shape)}
        return sorted(place for place in places if not _is_in_a_number(text, *place))

    def without(self, values: Collection[str]) -> "Known":
        return replace(self, withdrawn=values)


NOTHING = Known()


def _is_in_a_number(text: str, start: int, end: int) -> bool:
    return text[start:end].isdigit() and (text[max(start - 1, 0) : start].isdigit() or text[end : end + 1].isdigit())
