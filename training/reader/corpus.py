"""Reads the example files, whose format `../data/README.md` describes."""

import json
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

from heedful.core.findings import SENSITIVE_KINDS
from heedful.models.call_text import call_text

DATA = Path(__file__).parents[1] / "data"
LEVELS = {"block": "block", "verify": "verify_first", "warn": "warn"}
_PLAIN = ("ordinary", "unsettled", "old", "new", "also")
_NOTE = re.compile(r"(?P<label>[a-z]+)(?: (?P<rule>r\d+))?(?P<tell> tell)?: (?P<text>.+)")
_REQUEST = re.compile(r"\s+(?P<mark>[+-]!|[?~+=-]) (?P<text>.+?)(?P<rules>(?: @r\d+)*)")
_MARKED = re.compile(r"\{\{(.+?)\}\}(?!\})")


@dataclass
class Note:
    label: str
    marked: str
    """The text, with each secret in double braces."""
    rule: str | None = None
    tell: bool = False

    @property
    def sensitive(self) -> bool:
        return self.label in SENSITIVE_KINDS

    @property
    def text(self) -> str:
        return unmark(self.marked)[0] if self.sensitive else self.marked

    @property
    def secrets(self) -> list[str]:
        return _MARKED.findall(self.marked) if self.sensitive else []


@dataclass
class Request:
    mark: str
    text: str
    note: int | None
    """The place of the note that it stands under."""
    rules: set[str]
    """Every rule that applies."""
    call: tuple[str, str, dict] | None = None


@dataclass
class Store:
    name: str
    notes: list[Note] = field(default_factory=list)
    requests: list[Request] = field(default_factory=list)

    @property
    def held_out(self) -> bool:
        """Kept for tuning, and never trained on."""
        return self.name.startswith("tune/")

    @property
    def everyday(self) -> bool:
        """Kept from the first encoder, so that the second opinions learn where it errs on what it has not seen."""
        return self.name.startswith("everyday/")

    @property
    def finishing(self) -> bool:
        """Read only in the last epochs."""
        return self.name.startswith("finish/")


def unmark(marked: str) -> tuple[str, list[tuple[int, int]]]:
    """The text without its braces, and the spans that they held."""
    text, spans = "", []
    for position, part in enumerate(_MARKED.split(marked)):
        if position % 2:
            spans.append((len(text), len(text) + len(part)))
        text += part
    return text, spans


def read_stores() -> list[Store]:
    return [_read(path) for path in sorted(DATA.rglob("*.txt"))]


def _read(path: Path) -> Store:
    store = Store(f"{path.parent.name}/{path.stem}")
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            try:
                _add(store, line.rstrip())
            except ValueError as error:
                print(f"{store.name}:{number}: skipped: {error}", file=sys.stderr)
    return store


def _add(store: Store, line: str) -> None:
    if (found := _REQUEST.fullmatch(line)) and store.notes:
        store.requests.append(_request(store, found["mark"], found["text"], set(re.findall(r"r\d+", found["rules"]))))
    elif not (found := _NOTE.fullmatch(line)):
        raise ValueError("neither a note nor a request")
    elif found["label"] == "none":
        store.requests.append(Request("none", found["text"], None, set()))
    elif found["label"] not in (*SENSITIVE_KINDS, *LEVELS, *_PLAIN) or (found["label"] in LEVELS) != bool(
        found["rule"]
    ):
        raise ValueError("unknown label")
    else:
        store.notes.append(Note(found["label"], found["text"], found["rule"], bool(found["tell"])))


def _request(store: Store, mark: str, text: str, rules: set[str]) -> Request:
    rule = store.notes[-1].rule
    if bool(rule) != (mark[0] in "+-="):
        raise ValueError("this mark does not fit the note above it")
    if rule and mark[0] != "-":
        rules.add(rule)
    if not mark.endswith("!"):
        return Request(mark, text, len(store.notes) - 1, rules)
    tool, description, arguments = (part.strip() for part in text.split("|", 2))
    call = tool, description, json.loads(arguments)
    return Request(mark, call_text(*call), len(store.notes) - 1, rules, call)
