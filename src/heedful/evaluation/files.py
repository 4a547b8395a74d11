"""Finds packet files, and parses JSON, YAML and CSV as people save them."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from heedful.core.errors import InputError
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
    with fields.within(str(path)):
        file, text = _read_text(path)
        suffix = path.suffix.lower()
        try:
            if suffix in (".csv", ".tsv"):
                return _parse_table(file)
            return json.loads(text) if suffix == ".json" else yaml.load(text, _PlainLoader)
        except json.JSONDecodeError as error:
            raise InputError(f"Line {error.lineno} is not valid JSON ({error.msg}). Correct it.") from None
        except yaml.YAMLError as error:
            # Its own message quotes the line, which may hold a secret.
            mark = getattr(error, "problem_mark", None)
            where = f"Line {mark.line + 1}" if mark else "It"
            raise InputError(f"{where} is not valid YAML. Check the indents, and quote text with a colon.") from None
        except RecursionError:
            raise InputError("It nests too deeply to be a packet. Check that it is the right file.") from None
        except InputError:
            raise
        except ValueError:
            raise InputError("It holds a number or a tagged value that cannot be read. Put that in quotes.") from None


def _read_text(path: Path) -> tuple[TextFile, str]:
    try:
        if not path.is_file():
            raise InputError("It is not a regular file. Save it to one first.")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"It is past the limit of {MAX_BYTES // 10**6} MB. Split it.")
        try:
            file = text_file(path, path.name, None)
            text = file.head(MAX_BYTES)
        except InputError:
            raise InputError("It is not text in a known encoding. Save it as JSON, YAML or CSV, in UTF-8.") from None
    except OSError as error:
        raise InputError(f"It cannot be read: {error.strerror}. Check the path.") from None
    if not text.strip():
        raise InputError("It is empty. Add scenarios.")
    return file, text.removesuffix("\x1a")


class _PlainLoader(yaml.SafeLoader):
    """Keeps `no`, `0123`, `1:30` and dates as the text that their author meant."""

    def plain(self, node: yaml.ScalarNode) -> object:
        text = str(self.construct_scalar(node))
        if re.fullmatch(r"-?(0|[1-9]\d{0,17})(\.\d*[1-9]|\.0)?", text):
            return json.loads(text)
        return {"true": True, "false": False}.get(text.lower(), text)


for _tag in ("bool", "int", "float", "timestamp"):
    _PlainLoader.add_constructor(f"tag:yaml.org,2002:{_tag}", _PlainLoader.plain)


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
