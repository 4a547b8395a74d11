"""What `audit` and `import` share: the options for reading files, and a progress bar."""

import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from heedful.cli.output import console, tell

if TYPE_CHECKING:
    from heedful.core.imports import Found

_SECONDS_BETWEEN_LINES = 5


def file_options(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files or folders, or - for standard input")
    group = parser.add_argument_group("for a file that is misread or ambiguous")
    group.add_argument("--format", choices=("json", "jsonl", "csv", "markdown", "text"), help="(default: by content)")
    group.add_argument("--encoding", metavar="NAME", help="such as cp1251 or shift-jis")
    group.add_argument("--delimiter", type=_delimiter, metavar="CHAR", help="between a table's cells; tab for a tab")
    group.add_argument("--text-field", metavar="NAME", help="the field or column with the notes, or a column's number")
    group.add_argument("--owner-field", metavar="NAME", help="the field or column that says whose a note is")
    group.add_argument("--date-order", choices=("dmy", "mdy", "ymd"), help="how to read 01/02/31")


def _delimiter(text: str) -> str:
    return "\t" if text in ("tab", "\\t") else text


def read_files(args: Namespace) -> "Iterator[Found]":
    from heedful import formats

    names = ("format", "encoding", "delimiter", "text_field", "owner_field", "date_order")
    return formats.read(args.paths, **{name: getattr(args, name) for name in names})


@contextmanager
def progress(doing: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal; elsewhere, a line now and then."""
    if sys.stderr.isatty():
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=console(stderr=True), transient=True) as bar:
            task = bar.add_task(doing, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    told = time.monotonic()

    def report(done: int, total: int) -> None:
        nonlocal told
        if time.monotonic() - told > _SECONDS_BETWEEN_LINES or (done == total and total >= 100):
            told = time.monotonic()
            tell(f"{doing}: {done:,} of {total:,}")

    yield report
