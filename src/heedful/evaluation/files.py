"""Finds packet files, and parses JSON, YAML and CSV as people save them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from heedful.core.documents import parse_json_values, parse_yaml
from heedful.core.encodings import read_text
from heedful.core.errors import InputError, within
from heedful.evaluation import fields
from heedful.formats import tables
from heedful.formats.decoding import TextFile, text_file

BUNDLED = Path(__file__).parent / "bundled"
MAX_BYTES = 20_000_000

_SUFFIXES = (".json", ".yaml", ".yml", ".csv", ".tsv")
_COLUMNS = (*fields.QUERY, *fields.TARGET, *fields.EXPECTED, *fields.SCENARIO_ID, *fields.KIND)


def locate(arguments: Sequence[str]) -> dict[str, Path]:
    """Each packet by name. An argument is a file, a folder or a bundled packet's name; with none, all the bundled."""
    paths = list(dict.fromkeys(path for one in arguments or [str(BUNDLED)] for path in _paths(one)))
    stems = Counter(path.stem for path in paths)
    return {path.stem if stems[path.stem] == 1 else str(path): path for path in paths}


def _paths(argument: str) -> list[Path]:
    path = Path(argument)
    bundled = {one.stem: one for one in sorted(BUNDLED.glob("*.json"))}
    try:
        if path.is_dir():
            found = sorted(one for one in path.iterdir() if one.suffix.lower() in _SUFFIXES and one.name[0] != ".")
            if not found:
                raise InputError(f"The folder {argument} has no JSON, YAML or CSV file. Name a packet.")
            return found
        if path.exists():
            return [path]
    except OSError as error:
        raise InputError(f"Cannot read {argument[:200]}: {error.strerror}. Check the path.") from None
    if argument not in bundled:
        raise InputError(f"There is no file {argument}. Check the path, or name one of: {', '.join(bundled)}.")
    return [bundled[argument]]


def read_document(path: Path) -> Any:
    with within(str(path)):
        if not path.is_file():
            raise InputError("It is not a regular file. Save it to one first.")
        text, suffix = read_text(path, MAX_BYTES).removesuffix("\x1a"), path.suffix.lower()
        if not text.strip():
            raise InputError("It is empty. Add scenarios.")
        if suffix in (".csv", ".tsv"):
            return _parse_table(text_file(path, path.name, None))
        if suffix != ".json":
            return parse_yaml(text)
        values = parse_json_values(text)
        return values[0] if len(values) == 1 else values


def _parse_table(file: TextFile) -> list[dict[str, str | None]]:
    """A scenario, or a reader's score, for each row."""
    if not (table := tables.under_header(file, (*fields.QUERY, "reader"))):
        raise InputError("It has no header row. Name the columns query, expected_action and target.")
    header, rows = table
    if twice := [name for name in _COLUMNS if list(map(fields.identifier, header)).count(name) > 1]:
        raise InputError(f"Two columns are named {twice[0]}. Remove one.")
    scenarios = []
    for place, row in rows:
        given = {fields.identifier(name): cell or None for name, cell in row.items()}
        scenarios.append(given | {"id": fields.first(given, fields.SCENARIO_ID) or f"line {place.line}"})
    return scenarios
