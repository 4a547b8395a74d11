"""Which remembered tasks a commit message names, and what it says of each. The keywords are English, as git's are."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from heedful.core.frames import Relationship
from heedful.core.labels import word
from heedful.core.notes import Note

_NOUN = r"(?:task|intent|issue|ticket|story|bug|todo)"
_NAME = re.compile(r"(?<![\w#])#?\w(?:[\w.:/#-]*\w)?")
_TICKET = r"(?:[A-Z][A-Z0-9]{1,9}-\d{1,9}|#\d{1,9})"
# "UTF-8 is required" opens with no ticket, and "PAY-12: ...", "[PAY-12] ..." and "Task PAY-12 ..." do.
_TITLED = re.compile(
    rf"\W{{0,3}}?(?:(?i:{_NOUN})\b[:\s]{{0,3}}[\[(]?({_TICKET})\b|({_TICKET})(?:[:\])]|\s[-–—]\s))",
)
_ANY_TICKET = re.compile(rf"(?<![\w-]){_TICKET}(?![\w-])")
_BRANCH_TICKET = re.compile(r"(?<![\w-])[A-Za-z][A-Za-z0-9]*-\d+(?=-[A-Za-z])")

_CLOSES = r"(?:(?:clos|resolv|complet)(?:e[sd]?|ing)|(?:fix|finish)(?:e[sd]|ing)?|implement(?:s|ed|ing)?)"
_BEFORE_NAME = rf"\b[:\s]{{0,9}}(?:the )?(?:{_NOUN}s?[:\s]{{0,3}})?[\[(`'\"]?\Z"
_CLOSING = re.compile(rf"\b{_CLOSES}{_BEFORE_NAME}", re.IGNORECASE)
_IN_PASSING = re.compile(
    rf"(?:\b(?:see(?:[ -]also)?|cf|related(?:[ -]to)?|relates[ -]to|unrelated to|similar to|unlike|blocked[ -]by|"
    rf"depends[ -]on|reverts?|reopens?)\b\.?|(?:\bnot|n['’]t|\bnever)(?: yet| fully)?(?: {_CLOSES}| for| part of)?)"
    rf"(?:{_BEFORE_NAME}| \Z)",
    re.IGNORECASE,
)
_TRAILER = re.compile(rf"^\s*(?:{_CLOSES}|{_NOUN}|refs?):\s*\Z", re.IGNORECASE)
_LIST_GAP = re.compile(r"[\])`'\"]?\s*(?:,\s*and|,|and|&)\s*[\[(`'\"]?")
_LOOK_BACK = 60
_STRENGTH = (Relationship.SAME_EVENT, Relationship.CORRESPONDENCE, Relationship.COMPLETES)


class Tasks:
    """Notes by the names that a message may give them: an id, or the ticket that a note is about."""

    def __init__(self, notes: Iterable[Note]) -> None:
        self._by_id: dict[str, list[Note]] = defaultdict(list)
        self._by_ticket: dict[str, list[Note]] = defaultdict(list)
        for note in notes:
            self._by_id[note.id.casefold()].append(note)
            if ticket := _ticket_of(note):
                self._by_ticket[ticket.casefold()].append(note)

    def named_in(self, message: str) -> list[tuple[Note, Relationship]]:
        """In the order of first mention. A closing keyword outweighs "see", which outweighs the bare name."""
        found: dict[str, tuple[Note, Relationship]] = {}
        for line in message.splitlines():
            for note, relationship in self._in_line(line):
                earlier = found.get(note.id, (note, relationship))[1]
                found[note.id] = note, max(earlier, relationship, key=_STRENGTH.index)
        return list(found.values())

    def _in_line(self, line: str) -> Iterator[tuple[Note, Relationship]]:
        lead, end = "", None
        for name in _NAME.finditer(line):
            if end is not None and name[0] == "and":
                continue
            # In "Fixes and A-3", the keyword leads all three.
            if end is None or not _LIST_GAP.fullmatch(line, end, name.start()):
                lead = line[max(0, name.start() - _LOOK_BACK) : name.start()]
            notes = self._called(name[0], lead)
            end = name.end() if notes or _ANY_TICKET.fullmatch(name[0]) else None
            yield from ((note, _relationship(lead)) for note in notes)

    def _called(self, name: str, lead: str) -> list[Note]:
        # An id that is a plain word or number would match by chance, so only a trailer or a # can name it.
        if (name.isalpha() or name.isdecimal()) and not _TRAILER.search(lead):
            return []
        for spelling in (name.casefold(), name.casefold().removeprefix("#")):
            if notes := self._by_id.get(spelling):
                return [note for note in notes if note.id == name.removeprefix("#")] or notes
        if notes := self._by_ticket.get(name.casefold()):
            return notes
        # A branch's name, as in "Merge branch 'feature/PAY-12-retries'". In owner/repo#12 the ticket is another's.
        parts = re.split("[/:]", name)
        inner = [] if "#" in name else [*parts, *_BRANCH_TICKET.findall(name)]
        return [note for part in inner if part and part != name for note in self._called(part, "")]


def _relationship(lead: str) -> Relationship:
    if _IN_PASSING.search(lead):
        return Relationship.CORRESPONDENCE
    return Relationship.COMPLETES if _CLOSING.search(lead) else Relationship.SAME_EVENT


def _ticket_of(note: Note) -> str | None:
    if titled := _TITLED.match(note.text):
        return titled[1] or titled[2]
    if re.fullmatch(_NOUN, word(note.labels, "memory_type")) and (first := _ANY_TICKET.search(note.text)):
        return first[0]
    return None
