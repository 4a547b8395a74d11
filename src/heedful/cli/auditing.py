"""`audit`."""

from argparse import ArgumentParser, Namespace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from heedful.cli.commands import Run
from heedful.cli.files import file_options, progress, read_files
from heedful.cli.options import json_option, words
from heedful.cli.output import one_line, print_json, say, tell
from heedful.core.errors import InputError

if TYPE_CHECKING:
    from heedful.auditing.reports import Report

_STYLES = {"critical": "bold red", "high": "red", "medium": "yellow", "low": "dim"}
_MOST_SHOWN = {"critical": 50, "high": 20, "medium": 10, "low": 5}
_FOUND = 1


def audit(parser: ArgumentParser) -> Run:
    parser.add_argument("--fail-on", choices=list(_STYLES), help="exit with 1 if a finding is at least this serious")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write the report as a page")
    parser.add_argument("--all", action="store_true", help="list every finding, and not the first few of each kind")
    parser.add_argument(
        "--accept", action="extend", type=words, metavar="CODES", help="stop reporting these findings, or `all`"
    )
    parser.add_argument(
        "--accepted",
        type=Path,
        default=Path(".heedful-accepted"),
        metavar="FILE",
        help="where accepted findings are kept (default: %(default)s)",
    )
    json_option(parser)
    file_options(parser)

    def run(args: Namespace) -> int:
        from heedful import auditing
        from heedful.auditing import accepting, page
        from heedful.formats import saving

        if args.html and args.html.is_file() and args.html.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"--html would overwrite {args.html}. Give it the name of a page, such as report.html.")
        with progress("Auditing") as advance:
            report = auditing.audit(read_files(args), progress=advance)
        if args.accept:
            accepting.accept(report, args.accept, args.accepted)
        report = accepting.without_accepted(report, args.accepted)
        for notice in report.notices:
            tell(notice)
        if args.html:
            with saving.replacing(args.html) as stream:
                stream.write(page.page(report))
            tell(f"Wrote {args.html}.")
        if args.json:
            print_json(report)
        else:
            _show(report, everything=args.all)
        return _FOUND if args.fail_on and report.reaches(args.fail_on) else 0

    return run


def _show(report: "Report", *, everything: bool) -> None:
    from heedful.auditing.reports import CHECKS

    for (severity, check), group in groupby(report.findings, lambda one: (one.severity, one.check)):
        found = list(group)
        shown = found if everything else found[: _MOST_SHOWN[severity]]
        say((severity.upper(), _STYLES[severity]), "  ", (f"{CHECKS[check].title} ({len(found):,})", "bold"))
        say((f"  {CHECKS[check].cure}", "dim"))
        for one in shown:
            say("  ", (one_line(one.note.place), "cyan"), f"  {one_line(one.message)}  ", (one.code, "dim"))
            if one.note.text:
                say(f"      {one.note.text}")
            if one.other:
                say("    see ", (one_line(one.other.place), "cyan"))
                say(f"      {one.other.text}")
        if len(shown) < len(found):
            say((f"  and {len(found) - len(shown):,} more; --all lists them", "dim"))
        say()
    say((report.summary, "bold"))
    if report.findings:
        say(("To stop reporting a known finding, add --accept and the code at the end of its line.", "dim"))
