"""Finds a table's columns of numbers, so that a filter can compare them."""

import re
from collections.abc import Iterable, Mapping

from heedful.formats.fields import BLANKS, canonical

# By decimal mark. A leading zero or a plus makes a code, and so do more digits than a float holds.
_SPELLINGS = {
    ".": re.compile(r"-?(?:0|[1-9][0-9]{0,14}|[1-9][0-9]{0,2}(?:[,'’\xa0\u202f][0-9]{3}){1,4})(?:\.[0-9]{1,20})?"),
    ",": re.compile(r"-?(?:0|[1-9][0-9]{0,14}|[1-9][0-9]{0,2}(?:[. \xa0\u202f][0-9]{3}){1,4})(?:,[0-9]{1,20})?"),
}
# Columns whose digits name something, and count nothing.
_NAMES = re.compile(
    r"(?:^|_)(?:id|user|owner|code|zip|zipcode|postcode|phone|mobile|tel|fax|pin|password|ssn|card|account|version)"
    r"(?:_(?:no|nr|number))?$"
)


def decimal_marks(rows: Iterable[Mapping[str, str]], delimiter: str) -> dict[str, str | None]:
    """The decimal mark of each column that holds only numbers. None where 1.234 or 1,234 could be read both ways."""
    fitting: dict[str, set[str]] = {}
    marked: set[str] = set()
    for row in rows:
        for name, cell in row.items():
            if cell and cell.lower() not in BLANKS and (marks := fitting.setdefault(name, set(_SPELLINGS))):
                fitting[name] = {mark for mark in marks if _SPELLINGS[mark].fullmatch(cell)}
                if "." in cell or "," in cell:
                    marked.add(name)
    columns = {name: marks for name, marks in fitting.items() if marks and not _NAMES.search(canonical(name))}
    # One program wrote the whole file, and one that parts cells by commas writes a decimal point.
    shown = {mark for name, marks in columns.items() if name in marked and len(marks) == 1 for mark in marks}
    usual = shown.pop() if len(shown) == 1 else "." if delimiter == "," else None
    return {name: usual if name in marked and len(marks) > 1 else max(marks) for name, marks in columns.items()}


def read(cell: str, mark: str) -> int | float | str:
    if not _SPELLINGS[mark].fullmatch(cell):
        return cell
    whole, *fraction = (re.sub(r"[^0-9-]", "", part) for part in cell.split(mark))
    return float(f"{whole}.{fraction[0]}") if fraction else int(whole)
