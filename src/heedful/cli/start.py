"""`demo` and `audit`."""

import json
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from click import option

import heedful
from heedful.cli.files import file_options, progress
from heedful.cli.options import flag, json_option, listed, one_of
from heedful.cli.output import console, one_line, print_json, say, styled, tell, verdict
from heedful.cli.parsing import command
from heedful.core.errors import InputError
from heedful.core.notes import Status
from heedful.core.recalls import Recall

if TYPE_CHECKING:
    from heedful.auditing.reports import Report

_STYLES = {"critical": "bold red", "high": "red", "medium": "yellow", "low": "dim"}
_MOST_SHOWN = {"critical": 50, "high": 20, "medium": 10, "low": 5}
_FOUND = 1


@command
@json_option
def demo(as_json: bool) -> None:
    """Every answer is computed as it runs."""
    script = json.loads(files("heedful.cli").joinpath("demo.json").read_text("utf-8"))
    notes, requests = script["notes"], script["requests"]
    with heedful.open(":memory:", embedder="minilm") as store:
        store.remember_many(notes)
        recalls = [store.recall(request, k=3) for request in requests]
    rows = list(zip(requests, _most_similar(notes, requests), recalls, strict=True))
    if as_json:
        print_json([{"request": asked, "similarity": note, "heedful": found} for asked, note, found in rows])
        return
    console().print(styled(f"The memory of {script['about']}: {len(notes)} plain notes, none of them labelled.\n"))
    for row in rows:
        _show_comparison(*row)
    _show_rule_file(script["rule_file"], script["commands"])
    console().print(
        styled(
            "Try your own: ",
            ("heedful rules AGENTS.md", "bold"),
            ", or ",
            ('heedful add "..."', "bold"),
            " and ",
            ('heedful recall "..."', "bold"),
        )
    )


def _show_rule_file(lines: list[str], commands: list[str]) -> None:
    from rich import box
    from rich.console import Group
    from rich.table import Table

    from heedful import formats

    with TemporaryDirectory() as folder, heedful.open(":memory:", embedder="minilm", unmatched="allow") as store:
        (file := Path(folder, "AGENTS.md")).write_text("\n".join(lines), "utf-8")
        store.import_records(formats.read(file))
        rules = store.rules()
        decisions = [store.authorize("Bash", {"command": one}, cwd=folder) for one in commands]
    title = styled(("Its website's AGENTS.md, as checks on a coding agent's calls", "bold"))
    table = Table("The rule", "Stops a call that", box=box.ROUNDED, expand=True, title=title, title_justify="left")
    for rule in rules:
        checks = [styled((f"{rule.held}: ", "green"), one) for one in rule.derived]
        table.add_row(styled(rule.note.text), Group(*checks) if checks else styled((rule.held, "dim")))
    console().print(table)
    texts = {rule.note.id: rule.note.text for rule in rules}
    for text, decision in zip(commands, decisions, strict=True):
        broken = "" if decision else f"  “{texts[str(decision.reasons[0].memory_id)]}”"
        console().print(styled("  ", verdict(decision.verdict), f"  {text}", (broken, "dim")))
    console().print()


def _most_similar(notes: list[dict[str, Any]], requests: list[str]) -> list[dict[str, Any]]:
    from heedful import models

    reader = models.load()
    cosines = reader.embed(requests) @ reader.embed([note["text"] for note in notes]).T
    return [notes[place] for place in cosines.argmax(axis=1)]


def _show_comparison(request: str, similar: dict[str, Any], found: Recall) -> None:
    from rich import box
    from rich.console import Group
    from rich.table import Table

    facts = [note for note in found.evidence if note.level is None]
    shown = [*found.rules, *facts[:1], *(note for note in facts[1:] if note.status is Status.OUTDATED)]
    reasons = [reason for reason in found.reasons if reason.memory_id in {None, *(note.id for note in shown)}]
    governed = [
        styled(verdict(found.action)),
        *(
            styled((f"{note.id}: ", "dim"), (note.text, "strike" if note.status is Status.OUTDATED else ""))
            for note in shown
        ),
        *(styled((f"Why: {reason.message}", "italic dim")) for reason in reasons),
    ]
    table = Table(box=box.ROUNDED, expand=True, title=styled((f"“{request}”", "bold")), title_justify="left")
    table.add_column("Similarity search hands over", ratio=2)
    table.add_column("heedful", ratio=3)
    table.add_row(styled((f"{similar['id']}: ", "dim"), similar["text"]), Group(*governed))
    console().print(table, "")


@command
@option("--fail-on", type=one_of(_STYLES), help="exit with 1 if a finding is at least this serious")
@option("--html", type=Path, metavar="FILE", help="also write the report as a page")
@flag("--all", "everything", help="list every finding, and not the first few of each kind")
@listed("--accept", metavar="CODES", help="stop reporting these findings, or `all`")
@option(
    "--accepted",
    type=Path,
    default=".heedful-accepted",
    metavar="FILE",
    help="where accepted findings are kept (default: .heedful-accepted)",
)
@json_option
@file_options
def audit(
    fail_on: str | None,
    html: Path | None,
    everything: bool,
    accept: list[str] | None,
    accepted: Path,
    as_json: bool,
    **reading: Any,
) -> int:
    from heedful import auditing, formats
    from heedful.auditing import accepting, page
    from heedful.formats import saving

    if html and html.is_file() and html.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--html would overwrite {html}. Give it the name of a page, such as report.html.")
    with progress("Auditing") as advance:
        report = auditing.audit(formats.read(**reading), progress=advance)
    if accept:
        accepting.accept(report, accept, accepted)
    report = accepting.without_accepted(report, accepted)
    for notice in report.notices:
        tell(notice)
    if html:
        with saving.replacing(html) as stream:
            stream.write(page.page(report))
        tell(f"Wrote {html}.")
    if as_json:
        print_json(report)
    else:
        _show_findings(report, everything=everything)
    return _FOUND if fail_on and report.reaches(fail_on) else 0


def _show_findings(report: "Report", *, everything: bool) -> None:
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
