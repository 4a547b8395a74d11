"""Finds the files under the paths that were given, and gives each to the reader for its content."""

import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from heedful.core.drafts import check_draft
from heedful.core.errors import InputError
from heedful.core.imports import PIPE, Found, Item, Loose, Notice, Origin, Place
from heedful.core.namespaces import check_namespace
from heedful.formats import databases, json_notes, json_values, markdown, plain, strings, tables
from heedful.formats.chats import packages
from heedful.formats.chats import reading as chats
from heedful.formats.decoding import TextFile, text_file
from heedful.formats.options import MAX_FILE, Options

_MARKDOWN = (".md", ".markdown", ".mdc", ".mdx", ".cursorrules", ".clinerules", ".windsurfrules")
_JSON = (".json", ".jsonl", ".ndjson", ".af")
_TABLES = (".csv", ".tsv", ".tab", ".psv")
_DATABASES = (".db", ".sqlite", ".sqlite3")
_IN_FOLDERS = (*_MARKDOWN, *_JSON, *_TABLES, *_DATABASES, ".txt")
_AGENTS_FOLDERS = (".claude", ".cursor", ".github", ".agents", ".clinerules", ".windsurf", ".mem0", ".letta")
_NEVER_NOTES = ("node_modules", "__pycache__", "site-packages", "__MACOSX")
_WITH_GLOBAL_IDS = ("mem0", "LangGraph", "ChatGPT", "Claude")
_MOST_NAMED = 8
_NOT_TEXT = {
    b"\xd0\xcf\x11\xe0": "an old Office file. Save it as CSV or text",
    b"\x1f\x8b": "compressed. Unpack it, or pipe it in and pass - as the path",
    b"%PDF": "a PDF. Save it as text",
    b"{\\rtf": "rich text. Save it as plain text",
}
_STARTS_AS_JSON = re.compile(r"""\s*(?:\{\s*["'}]|\[[\s\[]*(?:[{"]|\]\s*$)|"[\[{](?:\\[nt]|[\s{])*\\")""")
_OPENING_REMARKS = re.compile(r"\A(?>(?:\s*+(?:```|//).*\n)+)")
_MARKDOWN_LINE = re.compile(r"^ {0,3}(?:#{1,6} |[-*+•] |\d{1,3}[.)] |```|~~~|={3,}$|\|? ?:?-{3,}:? ?\|)", re.MULTILINE)


Location = str | os.PathLike[str]


def read(
    paths: Location | Iterable[Location],
    *,
    format: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    text_field: str | None = None,
    owner_field: str | None = None,
    date_order: str | None = None,
    missing_ok: bool = False,
) -> Iterator[Found]:
    """The records of these files and folders, for an import or an audit. The path `-` is standard input.

    Each option is worked out from the file unless it is given. With `missing_ok`, a file that is gone counts as
    empty, so that a sync retracts its notes.
    """
    options = Options(format, encoding, delimiter, text_field, owner_field, date_order)
    done: set[Path] = set()
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if given == "-":
            with _copied(sys.stdin.buffer) as copy:
                yield from _file(copy, "standard input", PIPE, options)
            continue
        path = Path(given).expanduser()
        if is_folder := path.is_dir():
            yield Origin(str(path), os.path.join(path.resolve(), ""), "folder")  # noqa: PTH118
        for file in _files_under(path) if is_folder else [path]:
            if isinstance(file, Notice):
                yield file
                continue
            if (real := file.resolve()) in done:
                continue
            done.add(real)
            if missing_ok and not file.exists():
                yield Origin(str(file), str(real), "missing")
            elif is_folder and file.suffix.lower() in _DATABASES and not _is_known_database(file):
                yield Notice(str(file), "This is no database of mem0's or LangGraph's, so it was left out.")
            elif is_folder:
                yield from _file_among_others(file, str(real), options)
            elif file.is_fifo():
                with file.open("rb") as pipe, _copied(pipe) as copy:
                    yield from _file(copy, str(file), PIPE, options)
            else:
                yield from _file(file, str(file), str(real), options)


@contextmanager
def _copied(stream: BinaryIO) -> Iterator[Path]:
    """Readers go through a file more than once, which a pipe does not allow."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input")
        with path.open("wb") as copy:
            while copy.tell() <= MAX_FILE and (block := stream.read(1 << 20)):
                copy.write(block)
        yield path


def _files_under(folder: Path) -> Iterator[Path | Notice]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}. Check its permissions.")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(f for f in folders if f in _AGENTS_FOLDERS or not (f.startswith(".") or f in _NEVER_NOTES))
        wanted = [name for name in sorted(names) if _is_wanted(Path(parent, name))]
        if conversations := packages.conversations_among(Path(parent), names):
            if others := [name for name in (*wanted, *folders) if name not in conversations]:
                yield _left_out(parent, others)
            wanted, folders[:] = [name for name in wanted if name in conversations], []
        yield from (Path(parent, name) for name in wanted)


def _is_wanted(path: Path) -> bool:
    name = path.name.lower()
    if not path.is_file() or (name.startswith((".", "~$")) and path.name not in _MARKDOWN):
        return False
    return name.endswith(_IN_FOLDERS) or (name.endswith(".zip") and packages.holds_conversations(path))


def _left_out(folder: str, names: list[str]) -> Notice:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return Notice(
        _printable(folder),
        f"This is a chat's export, so only its conversations were read. To read any of the rest, name it: "
        f"{_printable(', '.join(names[:_MOST_NAMED]))}{more}.",
    )


def _is_known_database(path: Path) -> bool:
    try:
        return bool(databases.name_of_format(path, ""))
    except InputError:
        return False


def _file_among_others(path: Path, origin: str, options: Options) -> Iterator[Found]:
    """One file that cannot be read counts as damage, and does not hide the rest of its folder."""
    name = _printable(str(path))
    try:
        yield from _file(path, name, origin, options)
    except InputError as error:
        yield Origin(name, _printable(origin), "unreadable")
        yield Item(Place(name), damage=str(error))


def _printable(name: str) -> str:
    """A name that is not valid in the system's encoding could be neither stored nor printed."""
    return name.encode(errors="replace").decode()


def _file(path: Path, name: str, origin: str, options: Options) -> Iterator[Found]:
    name, origin = _printable(name), _printable(origin)
    try:
        if not path.is_file():
            raise InputError(f"There is no file or folder {name}. Check the path.")
        with path.open("rb") as stream:
            is_zip = stream.read(len(packages.MAGIC)) == packages.MAGIC
        # A zip's members share its path, as a conversation may be in another one of them in the next export.
        for member, member_name in packages.unpacked(path, name) if is_zip else [(path, name)]:
            yield from _records(member, member_name, origin, options)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path and its permissions.") from None


def _records(path: Path, name: str, origin: str, options: Options) -> Iterator[Found]:
    if path.stat().st_size > MAX_FILE:
        raise InputError(f"{name} is past the limit of {MAX_FILE >> 30} GiB for one file. Split it.")
    kind, found, loose = _recognised(path, name, options)
    yield Origin(name, origin, kind, ids_are_global=kind.startswith(_WITH_GLOBAL_IDS), strings=loose)
    yield from (_checked(one) if isinstance(one, Item) else one for one in found)


def _recognised(
    path: Path, name: str, options: Options
) -> tuple[str, Iterator[Item | Notice], Callable[[], Iterator[Loose]]]:
    with path.open("rb") as stream:
        magic = stream.read(len(databases.MAGIC))
    if magic == databases.MAGIC:
        kind = databases.name_of_format(path, name)
        return kind, databases.read(path, name, kind), partial(databases.strings, path, name)
    for start, what in _NOT_TEXT.items():
        if magic.startswith(start):
            raise InputError(f"{name} is {what}.")
    file = text_file(path, name, options.encoding)
    found: Iterator[Item | Notice]
    match form := options.format or _format(file, options):
        case "json" | "jsonl" if not options.text_field and (app := chats.app_of(file)):
            kind, found = app.name, chats.read(file, app)
        case "json" | "jsonl":
            lines = form == "jsonl"
            kind, found = (
                json_notes.name_of_format(file, options, lines=lines),
                json_notes.read(file, options, lines=lines),
            )
        case "csv":
            kind, found = "CSV", tables.read(file, options)
        case "markdown":
            kind, found = "Markdown", markdown.read(file)
        case _:
            kind, found = "text", plain.read(file)
    return (
        kind,
        _with_guess(file, found),
        partial(strings.in_json if form.startswith("json") else strings.in_text, file),
    )


def _with_guess(file: TextFile, found: Iterator[Item | Notice]) -> Iterator[Item | Notice]:
    if file.guessed:
        read_as = "Windows-1252" if file.encoding == "cp1252" else file.encoding.upper()
        yield Notice(file.name, f"This is not UTF-8, and was read as {read_as}. If that is wrong, pass --encoding.")
    yield from found


def _format(file: TextFile, options: Options) -> str:
    """The content decides. The name only settles what the content leaves open."""
    head, name = file.head(), file.path.name.lower()
    bare = head if name.endswith(_MARKDOWN) else _OPENING_REMARKS.sub("", head)
    lines = [line.strip() for line in bare.split("\n")[:200] if line.strip()]
    records = [_is_json_object(line) for line in lines[:20]]
    if len(lines) > 1 and sum(records) * 2 >= len(records) and not name.endswith(_MARKDOWN):
        opens_document = not records[0] and re.search(r"^\[|[\[{]$|\[\s*\{", lines[0]) and not name.endswith("l")
        return "json" if opens_document else "jsonl"
    if _STARTS_AS_JSON.match(bare) or (name.endswith(_JSON) and re.match(r"\s*(?:#.*\s*)?[\[{]", bare)):
        is_lines = name.endswith((".jsonl", ".ndjson")) and len(lines) > 1 and lines[0] not in ("{", "[")
        return "jsonl" if is_lines and lines[1].startswith("{") and not lines[0].startswith("[") else "json"
    if name.endswith(_MARKDOWN):
        return "markdown"
    if name.endswith(_TABLES) or options.delimiter or tables.is_table(head, options):
        return "csv"
    if name.endswith(_JSON):
        return "jsonl"
    return "markdown" if _MARKDOWN_LINE.search(head) else "text"


def _is_json_object(line: str) -> bool:
    try:
        return line.startswith("{") and isinstance(json_values.parse(line), dict)
    except (ValueError, RecursionError):
        return False


def _checked(item: Item) -> Item:
    if item.damage or item.aside or item.exported:
        return item
    try:
        check_draft(item.fields | {"text": item.text})
        if item.owner:
            check_namespace(item.owner)
    except InputError as error:
        return replace(item, damage=str(error))
    return item
