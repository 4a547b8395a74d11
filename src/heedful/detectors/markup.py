"""Secrets whose name stands apart from them: XML, tables, and records with a name and a value."""

import re
from collections.abc import Iterator, Sequence

from heedful.core.findings import Finding
from heedful.detectors import names, values
from heedful.detectors.assignments import bare_at, quoted_at
from heedful.detectors.names import Holds
from heedful.detectors.protocol import value

_CONTENT = r"\s{0,80}+(?:<!\[CDATA\[(?P<data>.{1,400}?)\]\]>|(?P<text>[^<\n]{1,4000}+))\s{0,80}+</"
_NAMING = r"""\b(?i:name|key|id|type|ParameterKey)["']? ?[=:] ?["']?(?P<name>[\w.:-]{1,80}+)["']?"""
_ELEMENTS = tuple(
    re.compile(opening + _CONTENT)
    for opening in (
        r"<(?P<name>[\w.:-]{1,80}+)(?: [^<>]{0,200}+)?>",
        rf"{_NAMING}[^<>\n]{{0,80}}+>(?:\s{{0,80}}+<value>)?",
        r"<(?:key|name)>(?P<name>[^<\n]{1,80}+)</(?:key|name)>\s{0,80}+<(?:string|value)>",
    )
)
_RECORD = re.compile(
    rf"""{_NAMING}(?:[\s,]{{1,80}}+\w{{1,20}}="[^"\n]{{0,80}}"){{0,3}}?[\s,]{{1,80}}+["']?"""
    r"""(?i:value|content|ParameterValue)["']? ?[=:] ?"""
)
_LINE = re.compile(r"[^\r\n]+")
_CELLS = {
    "|": re.compile(r"(?:^\s*\||\||^)((?>(?:\\\||[^|])*))"),
    "\t": re.compile(r"(?:^|\t)([^\t]*+)"),
    ",": re.compile(r'(?:^|,)("[^"]*+"|[^,]*+)'),
    ";": re.compile(r'(?:^|;)("[^"]*+"|[^;]*+)'),
}
_HEADING = re.compile(r"[^\W\d][\w ./-]{0,40}|#?")
_OF_VALUES = re.compile(r"value|default|", re.IGNORECASE)

_Cell = tuple[int, str]


def find(text: str) -> Iterator[Finding]:
    for pattern in _ELEMENTS if "</" in text else ():
        for element in pattern.finditer(text):
            part = "data" if element["data"] else "text"
            if names.is_secret(element["name"], content := element[part].rstrip()):
                yield value("credential", element.start(part), element.start(part) + len(content))
    for record in _RECORD.finditer(text):
        if names.may_be_secret(record["name"]):
            start, end = quoted_at(text, record.end()) or bare_at(text, record.end())
            if names.is_secret(record["name"], text[start:end]):
                yield value("credential", start, end)
    for sign in _CELLS:
        if sign in text and (sign == "|" or "\n" in text):
            yield from _in_tables(text, sign)


def _in_tables(text: str, sign: str) -> Iterator[Finding]:
    headings: list[str] = []
    for line in _LINE.finditer(text):
        # A list in code has commas too, but is indented or ends in one.
        is_list = sign in ",;" and (line[0][0].isspace() or (not headings and line[0].rstrip().endswith(sign)))
        cells = _cells(line, sign) if sign in line[0] and not is_list else []
        if len(cells) != len(headings):
            headings = [cell for _, cell in cells]
            if not all(_HEADING.fullmatch(one) and one.count(" ") < 3 for one in headings):
                headings = []
            if sign == "|" and line[0].lstrip().startswith("|"):
                yield from _in_row([""] * len(cells), cells, by_label=True, sure=False)
        else:
            yield from _in_row(headings, cells, by_label=sign in "|\t", sure=True)


def _cells(line: re.Match[str], sign: str) -> list[_Cell]:
    found = []
    for cell in _CELLS[sign].finditer(line[0].rstrip(" ")):
        content = cell[1].strip()
        for mark in ("**", "`", '"'):
            if len(content) > 2 * len(mark) and content.startswith(mark) and content.endswith(mark):
                content = content[len(mark) : -len(mark)]
        found.append((line.start() + cell.start(1) + cell[1].find(content), content))
    return found


def _in_row(headings: Sequence[str], cells: Sequence[_Cell], *, by_label: bool, sure: bool) -> Iterator[Finding]:
    """A cell is named by its column, or by the cell to its left."""
    for heading, (_, label), (start, cell) in zip(headings, [(0, ""), *cells], cells, strict=False):
        worded = " " in cell and not cell.replace(" ", "").isdigit()
        in_column = names.is_secret(heading, cell) and (not worded or "phrase" in heading.lower())
        plausible = values.is_chosen(cell) or cell.isdigit() or (sure and _OF_VALUES.fullmatch(heading))
        labelled = by_label and plausible and not worded and len(label) < 60 and names.is_secret(label, cell)
        if in_column or (labelled and (names.holds(heading) is not Holds.OTHER)):
            yield value("credential", start, start + len(cell))
