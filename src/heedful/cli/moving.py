"""`import` and `export`."""

import io
import os
import shlex
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heedful.cli.commands import Run
from heedful.cli.files import file_options, progress, read_files
from heedful.cli.options import open_store, store_options
from heedful.cli.output import counted, inert, print_json, say, tell
from heedful.core.errors import InputError
from heedful.core.notes import Source
from heedful.core.settings import OnUnlabelled

if TYPE_CHECKING:
    from heedful.core.imports import Imported

_PASSED_ON = ("source", "sync", "dry_run", "skip_damaged", "ignore_owners", "with_grants")
_MOST_NAMED = 5


def import_files(parser: ArgumentParser) -> Run:
    parser.add_argument("--dry-run", action="store_true", help="say what would happen, and change nothing")
    parser.add_argument("--sync", action="store_true", help="edit and retract notes as their file has changed")
    parser.add_argument(
        "--source",
        choices=[source.value for source in Source],
        help="who says so; no record can claim more (default: user, and for an export, what it says)",
    )
    parser.add_argument("--skip-damaged", action="store_true", help="import the rest, though some records are damaged")
    parser.add_argument("--ignore-owners", action="store_true", help="put every owner's notes in the one namespace")
    parser.add_argument("--with-grants", action="store_true", help="restore an export's grants too")
    parser.add_argument(
        "--on-unlabelled",
        choices=[choice.value for choice in OnUnlabelled],
        default="repair",
        help="what to do with a sensitive note that lacks authority labels (default: repair)",
    )
    file_options(parser)
    store_options(parser)

    def run(args: Namespace) -> None:
        records = read_files(args)
        # A mistyped path is refused before a store is made for it.
        records = chain(list(islice(records, 1)), records)
        if args.dry_run and (path := _store_file(args)) and not path.exists():
            args.store = ":memory:"
        with open_store(args, create=True, on_unlabelled=args.on_unlabelled) as store, progress("Importing") as report:
            asked = {name: getattr(args, name) for name in _PASSED_ON}
            imported = store.import_records(records, progress=report, **asked)
        for line in (*imported.damaged, *imported.notices):
            tell(line)
        if args.json:
            print_json(imported)
        else:
            _show(imported, args.namespace or "default")

    return run


def _store_file(args: Namespace) -> Path | None:
    from heedful.core.settings import default_store

    location = str(default_store() if args.store is None else args.store)
    return None if "://" in location or not location.strip() else Path(location).expanduser()


def _some(names: Iterable[str], count: int) -> str:
    return ", ".join(islice(names, _MOST_NAMED)) + (f" and {count - _MOST_NAMED:,} more" if count > _MOST_NAMED else "")


def _show(imported: "Imported", target: str) -> None:
    files = _some((f"{name} ({kind})" for name, kind in imported.files.items()), len(imported.files))
    say(f"Read {counted(imported.read, 'note')} from {files or 'no files'}.")
    for name in ("stored", "updated", "retracted", "repaired", "held", "skipped", "reconciliations", "grants"):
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


def export(parser: ArgumentParser) -> Run:
    parser.add_argument("file", nargs="?", metavar="FILE", help="where to write (default: standard output)")
    parser.add_argument("-o", "--output", metavar="FILE", help="the same")
    parser.add_argument("--format", choices=("jsonl", "csv"), help="(default: csv for a .csv file, else jsonl)")
    parser.add_argument("--reveal", action="store_true", help="write withheld text too, so that it imports back whole")
    store_options(parser, clearance=True)

    def run(args: Namespace) -> None:
        from heedful.formats import saving, spreadsheet

        file = None if "-" in (args.output, args.file) else args.output or args.file
        if file and _is_database(Path(file).expanduser()):
            raise InputError(f"{file} is a database, and an export would overwrite it. Name another file.")
        is_csv = args.format == "csv" or (args.format is None and str(file).lower().endswith(".csv"))
        counts: Counter[str] = Counter()
        with open_store(args) as store, saving.replacing(file) if file else nullcontext(_standard_output()) as stream:
            lines = _counting(store.export(reveal=args.reveal, nested=True, everything=args.namespace is None), counts)
            (spreadsheet.write if is_csv else saving.write_lines)(lines, stream)
        masked = f" {counts['masked']:,} masked; --reveal writes them whole." if counts["masked"] else ""
        tell(f"Exported {counted(counts['note'], 'note')}.{masked}")
        if args.json and file:
            print_json({"file": file, "notes": counts["note"], "masked": counts["masked"]})

    return run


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
