"""An export as CSV that a spreadsheet opens as text, and never as a formula."""

import csv
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, TextIO

COLUMNS = (
    *("id", "text", "status", "level", "source", "at", "valid_until", "namespace", "thread", "project"),
    *("supersedes", "contradicts", "labels", "metadata"),
)

# A leading quote is guarded too, so that taking the guard off is exact.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠']|[\t\r\n]")
# Where the separator is a semicolon, a spreadsheet cuts the row there, whatever the quotes say.
_FORMULA_AFTER_CUT = re.compile(r"""([;\t\n\r])(?=[ "]*[=+\-@＝＋－＠'])""")
_GUARD_AFTER_CUT = re.compile(r"""([;\t\n\r])'(?=[ "]*[=+\-@＝＋－＠'])""")


def guarded(text: str) -> str:
    return ("'" if _FORMULA.match(text) else "") + _FORMULA_AFTER_CUT.sub(r"\1'", text)


def unguarded(text: str) -> str:
    text = _GUARD_AFTER_CUT.sub(r"\1", text)
    return text[1:] if text.startswith("'") and _FORMULA.match(text[1:]) else text


def write(lines: Iterable[Mapping[str, Any]], stream: TextIO) -> None:
    """The notes among an export's lines. The byte-order mark tells Excel that this is UTF-8."""
    stream.write("\ufeff")
    writer = csv.writer(stream)
    writer.writerow(COLUMNS)
    for line in lines:
        if line["type"] == "note":
            row = {**line, "namespace": "/".join(line["namespace"])}
            writer.writerow(guarded(_cell(row.get(column))) for column in COLUMNS)


def _cell(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) if value else ""
