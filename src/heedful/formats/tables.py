"""CSV and its relatives, as spreadsheets and people save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from heedful.core.errors import InputError
from heedful.core.imports import Item, Notice, Place
from heedful.formats import fields, numbers
from heedful.formats.dates import Dates
from heedful.formats.decoding import TextFile
from heedful.formats.options import MAX_RECORD, Options
from heedful.formats.spreadsheet import COLUMNS, unguarded

_DELIMITERS = ",;\t|"
_FENCE = re.compile(r"```\w*")
_SAMPLE_ROWS = 200
_ROWS_ABOVE = 30
_WORDS_OF_PROSE = 3
_NOT_NUMBERS = "For that, each value must be a plain number, with no unit, leading zero or thousands separator."


@dataclass(frozen=True, slots=True)
class _Layout:
    delimiter: str
    names: list[str]
    header: int | None
    """The header's place among the rows."""
    text: str


def _reader(lines: Iterator[str], delimiter: str, *, strict: bool) -> "csv._reader":  # type: ignore[name-defined]
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=strict)


def _sample(head: str, delimiter: str) -> list[list[str]]:
    rows = islice(_reader(io.StringIO(head), delimiter, strict=False), _SAMPLE_ROWS)
    return [[cell.strip() for cell in row] for row in rows]


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _text_names(options: Options) -> Sequence[str]:
    return [fields.canonical(options.text_field)] if options.text_field else fields.TEXT


def _named_header(rows: Sequence[list[str]], wanted: Sequence[str]) -> tuple[int, int] | None:
    """The row that names the most known columns, a wanted one among them; and how many it names."""
    best = None
    for place, row in enumerate(rows[:_ROWS_ABOVE]):
        names = {fields.canonical(cell) for cell in row if len(cell) < 60}
        score = len(names & {*fields.KNOWN, *wanted}) + (_filled(row) > 1)
        if names.intersection(wanted) and (best is None or score > best[1]):
            best = place, score
    return best


def _usual_width(rows: Sequence[list[str]]) -> tuple[int, float]:
    widths = Counter(len(row) for row in rows if any(row))
    width, count = max(widths.items(), key=lambda pair: (pair[1], pair[0]), default=(0, 0))
    return width, count / max(widths.total(), 1)


def is_table(head: str, options: Options) -> bool:
    """Whether a file with no telling name starts with a header that names its text and another column."""
    for delimiter in options.delimiter or _DELIMITERS:
        rows = _sample(head, delimiter)
        if (named := _named_header(rows, _text_names(options))) and _filled(header := rows[named[0]]) > 1:
            width, share = _usual_width(rows[named[0] :])
            is_terse = all(len(cell.split()) <= 3 for cell in header) and (delimiter != "|" or bool(header[0]))
            if is_terse and width == len(header) and share > 0.6 and named[0] <= 5:
                return True
    return False


def _delimiter(head: str, wanted: Sequence[str]) -> str:
    if stated := re.match(r'"?sep=(.)"?\n', head):
        return stated[1]

    def fit(delimiter: str) -> tuple[int, float, int]:
        rows = _sample(head, delimiter)
        named, (width, share) = _named_header(rows, wanted), _usual_width(rows)
        return named[1] if named else 0, share if width > 1 else 0, width

    return max(_DELIMITERS, key=fit)


def _layout(file: TextFile, options: Options) -> _Layout:
    head = file.head()
    delimiter = options.delimiter or _delimiter(head, _text_names(options))
    rows = _sample(head, delimiter)
    width = _usual_width(rows)[0]
    named = _named_header(rows, _text_names(options))
    # A title such as "Notes" is no header for a table that is wider than it.
    if named and (_filled(rows[named[0]]) > 1 or not _wider_header(rows, named[0], width)):
        names = _unique(rows[named[0]])
        return _Layout(delimiter, names, named[0], fields.text_key(dict.fromkeys(names, "x"), options) or "")

    header = _wider_header(rows, -1, width)
    names = _unique([""] * width if header is None else rows[header])
    body = [row for row in rows[0 if header is None else header + 1 :] if len(row) == width and any(row)]
    prose = [n for n in range(width) if sum(len(row[n].split()) for row in body) >= _WORDS_OF_PROSE * len(body)]
    if options.text_field:
        prose = [int(options.text_field) - 1] if options.text_field in map(str, range(1, width + 1)) else []
    if len(prose) != 1 and (width > 1 or options.text_field):
        raise InputError(
            f"{file.name}: It is not clear which of the {width} columns holds the notes. Give its name or its number "
            "with --text-field, or the separator with --delimiter."
        )
    return _Layout(delimiter, names, header, names[prose[0] if prose else 0])


def _wider_header(rows: Sequence[list[str]], after: int, width: int) -> int | None:
    """The first full row, if it reads as the names of columns."""
    for place, row in enumerate(rows[after + 1 : _ROWS_ABOVE], after + 1):
        if len(row) == width and _filled(row) > max(1, width // 2):
            return (
                place
                if all(len(cell.split()) < _WORDS_OF_PROSE and not re.search(r"\d", cell) for cell in row)
                else None
            )
    return None


def _unique(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        names[cell if cell and cell not in names else f"{cell or 'column'} {number}"] = None
    return list(names)


def _rows(file: TextFile, delimiter: str) -> Iterator[tuple[int, list[str], bool]]:
    """Each row with its first line, and whether its quotes hold together. Reading goes on after one that does not."""
    lines, taken, number = file.lines(), [], 1

    def recording(source: Iterator[str]) -> Iterator[str]:
        for line in source:
            taken.append(line)
            yield line

    source = lines
    reader = _reader(recording(source), delimiter, strict=True)
    while True:
        try:
            yield number, next(reader), True
        except StopIteration:
            return
        except csv.Error:
            # Spaces after a closing quote, or a quoted word that starts an unquoted cell, are harmless on one line.
            closed = taken[0].count('"') % 2 == 0
            yield number, next(_reader(iter(taken[:1]), delimiter, strict=False)) if closed else [taken[0]], closed
            source = chain(taken[1:], source) if taken[1:] else source
            del taken[1:]
            reader = _reader(recording(source), delimiter, strict=True)
        number += len(taken)
        taken.clear()


def _records(file: TextFile, layout: _Layout) -> Iterator[tuple[Place, dict[str, str]] | Item]:
    names, is_ours = layout.names, [fields.canonical(name) for name in layout.names] == list(COLUMNS)
    header: list[str] = []
    for place_in_file, (line, raw, is_whole) in enumerate(_rows(file, layout.delimiter)):
        place, row = Place(file.name, line), [cell.strip() for cell in raw]
        joined = " ".join(filter(None, row))
        if place_in_file == layout.header:
            header = row
        elif not joined or row == header or (line == 1 and joined.startswith("sep=")) or _FENCE.fullmatch(joined):
            continue
        elif not is_whole:
            yield Item(place, joined, damage="A quotation mark opens here and is not closed. Close or double it.")
        elif layout.header is not None and place_in_file < layout.header:
            yield Item(place, joined, aside="above the header")
        elif len(names) == 1:
            yield place, {names[0]: _one_cell(raw, layout.delimiter)}
        elif any(row[len(names) :]):
            damage = f"This row has {len(row)} cells, not {len(names)}. Quote any cell that holds {layout.delimiter!r}."
            yield Item(place, joined, damage=damage)
        else:
            cells = map(unguarded, row) if is_ours else row
            yield place, dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))


def _one_cell(raw: Sequence[str], delimiter: str) -> str:
    """In a table of one column, nobody quotes a comma."""
    text = raw[0]
    for cell in filter(None, raw[1:]):
        text += delimiter + ("" if text[-1:].isdigit() and re.match(r"\d{3}(?!\d)", cell) else " ") + cell
    return text


def under_header(
    file: TextFile, wanted: Sequence[str]
) -> tuple[list[str], Iterator[tuple[Place, dict[str, str]]]] | None:
    """The header that names a wanted column, and each row under it by those names. A damaged row is an error."""
    head = file.head()
    delimiter = _delimiter(head, wanted)
    rows = _sample(head, delimiter)
    if not (named := _named_header(rows, wanted)) or _filled(header := rows[named[0]]) < 2:
        return None

    def sound() -> Iterator[tuple[Place, dict[str, str]]]:
        for found in _records(file, _Layout(delimiter, _unique(header), named[0], "")):
            if isinstance(found, tuple):
                yield found
            elif found.damage:
                raise InputError(f"On line {found.place.line}: {found.damage}")

    return header, sound()


def read(file: TextFile, options: Options) -> Iterator[Item | Notice]:
    if not file.head().strip():
        return
    layout = _layout(file, options)

    def rows() -> Iterator[dict[str, str]]:
        return (one[1] for one in _records(file, layout) if isinstance(one, tuple))

    dates = Dates(options.date_order, lambda: (time for row in rows() for time in fields.times_in(row)))
    marks = numbers.decimal_marks(rows(), layout.delimiter) if len(layout.names) > 1 else {}
    for number, name in enumerate(layout.names, 1):
        if marks.get(name, ".") is None:
            yield Notice(file.name, f"Column {number} stays text, so no filter can compare it. {_NOT_NUMBERS}")
    for found in _records(file, layout):
        item = found if isinstance(found, Item) else fields.item(*found, layout.text, options, dates)
        metadata = item.fields.get("metadata", {})
        for name, mark in marks.items():
            if mark and isinstance(metadata.get(name), str):
                metadata[name] = numbers.read(metadata[name], mark)
        yield item
