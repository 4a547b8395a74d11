"""Finds a table's columns of numbers, so that a filter can compare them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from unicodedata import normalize

from heedful.formats.fields import BLANKS, TIMES, canonical

_EXPONENT = r"(?P<exponent>[eE][+-][0-9]{1,2})?"
# By decimal mark. A leading zero or a plus makes a code, and so do more digits than a float holds.
_SPELLINGS = {
    mark: re.compile(
        rf"(?P<whole>-?(?:0|[1-9][0-9]{{0,14}}|[1-9][0-9]{{0,2}}(?:[{between}][0-9]{{3}}){{1,4}}))"
        rf"(?:[{mark}](?P<fraction>[0-9]{{1,20}}))?{_EXPONENT}"
    )
    for mark, between in {".": ",'’ ", ",": ". "}.items()
}
_FIGURE = re.compile(r"[^\w\s]{0,2} ?\d[\d.,]* ?[^\w\s]?")
_ERROR = re.compile(r"#[A-Z/0]+[!?]?")
# Columns whose digits name something, and count nothing.
_NAMES = re.compile(
    r"(?:^|_)(?:id|user|owner|code|zip|zipcode|postcode|phone|mobile|tel|fax|pin|password|ssn|card|account|version)"
    r"(?:_(?:no|nr|number))?$"
)


def decimal_marks(rows: Iterable[Mapping[str, str]], delimiter: str) -> dict[str, str | None]:
    """The decimal mark of each column that is mostly figures. None if one is no plain number, or reads two ways."""
    fitting: dict[str, set[str]] = {}
    marked: set[str] = set()
    lead: Counter[str] = Counter()
    for row in rows:
        for name, written in row.items():
            cell = normalize("NFKC", written[:100])
            if cell and cell.lower() not in BLANKS and not _ERROR.fullmatch(cell):
                fits = {mark for mark, spelling in _SPELLINGS.items() if spelling.fullmatch(cell)}
                fitting[name] = fitting.get(name, fits) & fits
                lead[name] += 1 if fits or _FIGURE.fullmatch(cell) else -1
                if "." in cell or "," in cell:
                    marked.add(name)
    columns = {name: marks for name, marks in fitting.items() if lead[name] > 0 and _may_count(canonical(name))}
    # One program wrote the whole file, and one that parts cells by commas writes a decimal point.
    shown = {mark for marks in columns.values() if len(marks) == 1 for mark in marks}
    usual = shown.pop() if len(shown) == 1 else "." if delimiter == "," else None
    return {
        name: usual if name in marked and len(marks) > 1 else max(marks, default=None)
        for name, marks in columns.items()
    }


def _may_count(name: str) -> bool:
    return name not in TIMES and not _NAMES.search(name)


def read(cell: str, mark: str) -> int | float | str:
    if not (found := _SPELLINGS[mark].fullmatch(normalize("NFKC", cell))):
        return cell
    whole = re.sub(r"[^0-9-]", "", found["whole"])
    if found["fraction"] or found["exponent"]:
        return float(f"{whole}.{found['fraction'] or 0}{found['exponent'] or ''}")
    return int(whole)
