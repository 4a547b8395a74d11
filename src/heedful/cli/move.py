"""The commands that bring notes in, write them out, and look after the whole store."""

import io
import os
import shlex
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import option

from heedful.cli.files import file_options, progress
from heedful.cli.options import Location, flag, one_of, store_options, unlabelled_option
from heedful.cli.output import console, counted, inert, print_json, say, tell
from heedful.cli.parsing import argument, command
from heedful.core.errors import InputError
from heedful.core.notes import Source
from heedful.core.settings import default_store

if TYPE_CHECKING:
    from heedful.core.imports import Imported
    from heedful.core.records import Copy
    from heedful.store import Store

_IMPORT_OPTIONS = ("source", "sync", "dry_run", "skip_damaged", "ignore_owners", "with_grants", "with_triggers")
_COUNTS = ("stored", "updated", "retracted", "repaired", "held", "skipped", "reconciliations", "grants", "triggers")
_MOST_NAMED = 5
_DAMAGED = 1


@command
@flag("--dry-run", help="say what would happen, and change nothing")
@flag("--sync", help="edit and retract notes as their file has changed")
@option(
    "--source",
    type=one_of(Source),
    help="who says so; no record can claim more (default: user, and for an export, what it says)",
)
@flag("--skip-damaged", help="import the rest, though some records are damaged")
@flag("--ignore-owners", help="put every owner's notes in the one namespace")
@flag("--with-grants", help="restore an export's grants too")
@flag("--with-triggers", help="restore an export's triggers and exemptions too")
@unlabelled_option
@file_options
@store_options()
def import_files(location: Location, as_json: bool, on_unlabelled: str, **given: Any) -> None:
    from heedful import formats

    asked = {name: given.pop(name) for name in _IMPORT_OPTIONS}
    records = formats.read(**given)
    # A mistyped path is refused before a store is made for it.
    records = chain(list(islice(records, 1)), records)
    if asked["dry_run"] and (path := _store_file(location)) and not path.exists():
        location = replace(location, store=":memory:")
    with location.open(create=True, on_unlabelled=on_unlabelled) as store, progress("Importing") as report:
        imported = store.import_records(records, progress=report, **asked)
    for line in (*imported.damaged, *imported.notices):
        tell(line)
    if as_json:
        print_json(imported)
    else:
        _show_import(imported, location.namespace or "default")


def _store_file(location: Location) -> Path | None:
    path = str(default_store() if location.store is None else location.store)
    return None if "://" in path or not path.strip() else Path(path).expanduser()


def _some(names: Iterable[str], count: int) -> str:
    return ", ".join(islice(names, _MOST_NAMED)) + (f" and {count - _MOST_NAMED:,} more" if count > _MOST_NAMED else "")


def _show_import(imported: "Imported", target: str) -> None:
    files = _some((f"{name} ({kind})" for name, kind in imported.files.items()), len(imported.files))
    say(f"Read {counted(imported.read, 'note')} from {files or 'no files'}.")
    for name in _COUNTS:
        count, reasons = getattr(imported, name), imported.why.get(name)
        if count or name == "stored" or reasons is not None:
            why = "; ".join(f"{number:,} {reason}" for reason, number in (reasons or {}).items())
            say(f"  {name:<16}", (f"{count:>7,}", "bold"), (f"  {why}" if why else "", "dim"))
    if imported.rules:
        say(f"{counted(imported.rules, 'note')} of those {'is a rule' if imported.rules == 1 else 'are rules'}.")
    if elsewhere := [name for name in imported.namespaces if name != target]:
        say(f"Each owner has a namespace: {_some(elsewhere, len(elsewhere))}.")
        say(f"Try `heedful list --namespace {shlex.quote(elsewhere[0])}`.")
    if imported.held:
        say("`heedful list --status quarantined` shows what is held.")
    if imported.dry_run:
        say(("This was a dry run: nothing was changed.", "yellow"))


@command
@argument("file", "where to write (default: standard output)", required=False)
@option("-o", "--output", metavar="FILE", help="the same as FILE")
@option("--format", type=one_of(("jsonl", "csv")), help="(default: csv for a .csv file, else jsonl)")
@flag("--reveal", help="write withheld text too, so that it imports back whole")
@store_options(clearance=True)
def export(
    location: Location, as_json: bool, file: str | None, output: str | None, format: str | None, reveal: bool
) -> None:
    from heedful.formats import saving, spreadsheet

    file = None if "-" in (output, file) else output or file
    if file and _is_database(Path(file).expanduser()):
        raise InputError(f"{file} is a database, and an export would overwrite it. Name another file.")
    is_csv = format == "csv" or (format is None and str(file).lower().endswith(".csv"))
    counts: Counter[str] = Counter()
    with location.open() as store, saving.replacing(file) if file else nullcontext(_standard_output()) as stream:
        lines = _counting(store.export(reveal=reveal, nested=True, everything=location.namespace is None), counts)
        (spreadsheet.write if is_csv else saving.write_lines)(lines, stream)
    masked = f" {counts['masked']:,} masked; --reveal writes them whole." if counts["masked"] else ""
    tell(f"Exported {counted(counts['note'], 'note')}.{masked}")
    if as_json and file:
        print_json({"file": file, "notes": counts["note"], "masked": counts["masked"]})


def _is_database(path: Path) -> bool:
    from heedful.formats.databases import MAGIC

    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as stream:
        return stream.read(len(MAGIC)) == MAGIC


class _Terminal(io.StringIO):
    """CSV has no escapes, so a terminal would act on a note's control codes."""

    def write(self, text: str) -> int:
        return sys.stdout.write(inert(text))


def _standard_output() -> Any:
    if sys.stdout.isatty():
        return _Terminal()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    return sys.stdout


def _counting(lines: Iterable[dict[str, Any]], counts: Counter[str]) -> Iterator[dict[str, Any]]:
    for line in lines:
        counts.update([line["type"], *(["masked"] if line.get("masked") else [])])
        yield line


@command
@argument("source", "a file or a postgresql:// URL (default: the store)", nargs=-1, metavar="[SOURCE]")
@argument("target", "a file or a postgresql:// URL, new or unused")
@store_options()
def copy(location: Location, as_json: bool, source: tuple[str, ...], target: str) -> None:
    if len(source) + (location.store is not None) > 1:
        raise InputError("Name the source once: before the target, or with --store.")
    with _whole_store(replace(location, store=source[0]) if source else location) as store:
        _run_copy(store.copy, target, as_json)


@command
@argument("target", "a new file; it is a store, with the withheld text in it", metavar="FILE")
@store_options()
def backup(location: Location, as_json: bool, target: str) -> None:
    with _whole_store(location) as store:
        _run_copy(store.backup, target, as_json)


def _whole_store(location: Location) -> "Store":
    if location.namespace is not None:
        raise InputError("This copies every namespace, so it takes no --namespace. For one, use `heedful export`.")
    return _untouched(location)


def _untouched(location: Location) -> "Store":
    """A file of an older format stays as it is. Postgres has no private copy to upgrade in its place."""
    return location.open(read_only=_store_file(location) is not None)


def _run_copy(method: Callable[..., "Copy"], target: str, as_json: bool) -> None:
    with console(stderr=True).status("Copying") as status:
        done = method(target, progress=lambda rows: status.update(f"Copying: {rows:,} rows done"))
    if as_json:
        print_json(done)
    else:
        say(f"Copied {counted(done.notes, 'note')}, with their history, grants and trail, to {done.target}")


@command
@store_options()
def check(location: Location, as_json: bool) -> int:
    """The exit status is 0 for a sound store, 1 for a damaged one, and 2 if it cannot be opened."""
    with _untouched(location) as store, console(stderr=True).status("Checking"):
        result = store.check()
    if as_json:
        print_json(result)
    elif result.ok:
        say(f"The store is sound: {counted(result.notes, 'note')}.")
    else:
        for problem in result.problems:
            say(problem)
        tell("The store is damaged. Keep it as it is, and restore a backup elsewhere with `heedful copy`.")
    return 0 if result.ok else _DAMAGED


@command
@store_options()
def reindex(location: Location, as_json: bool) -> None:
    with location.open() as store, console(stderr=True).status("Embedding") as status:
        done = store.reindex(progress=lambda count: status.update(f"Embedding: {count:,} done"))
    if as_json:
        print_json({"reindexed": done})
    else:
        say(f"Embedded {counted(done, 'note')} again.")
