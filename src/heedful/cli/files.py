"""What `audit` and `import` share: the options for reading files, and a progress bar."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from click import option

from heedful.cli.options import one_of, together
from heedful.cli.output import console, tell
from heedful.cli.parsing import argument

_SECONDS_BETWEEN_LINES = 5


def _delimiter(text: str) -> str:
    return "\t" if text in ("tab", "\\t") else text


# They are named as the arguments of `formats.read`.
file_options = together(
    argument("paths", "files or folders, or - for standard input", nargs=-1, required=True, metavar="PATH..."),
    option("--format", type=one_of(("json", "jsonl", "csv", "markdown", "text")), help="(default: by content)"),
    option("--encoding", metavar="NAME", help="such as cp1251 or shift-jis"),
    option("--delimiter", type=_delimiter, metavar="CHAR", help="between a table's cells; tab for a tab"),
    option("--text-field", metavar="NAME", help="the field or column with the notes, or a column's number"),
    option("--owner-field", metavar="NAME", help="the field or column that says whose a note is"),
    option("--date-order", type=one_of(("dmy", "mdy", "ymd")), help="how to read 01/02/31"),
)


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
