"""The commands that write notes, read them and relate them."""

import json
import shlex
from pathlib import Path
from typing import Any

from click import option

from heedful.cli.frames import show_reconciliation, show_timeline
from heedful.cli.notes import report_note, show_note
from heedful.cli.options import (
    Location,
    flag,
    json_object,
    one_of,
    repeated,
    store_options,
    text_or_stdin,
    together,
    unlabelled_option,
    where_option,
)
from heedful.cli.output import counted, one_line, print_json, print_json_list, say, tell, verdict
from heedful.cli.parsing import argument, command
from heedful.core.errors import InputError, NotFoundError
from heedful.core.frames import FramePolicy, Relationship
from heedful.core.notes import Source, Status
from heedful.core.recalls import Recall

_COMMITS = 500
_FRAME_SETTINGS = ("frame_policy", "corroborating_authorities", "cross_project_authorities")

_frame_options = together(
    flag("--consequential", help="where nothing is known of the frame: a wrong answer would do harm"),
    option("--needs-memory/--no-needs-memory", default=True, help="likewise: the task rests on memory (the default)"),
    flag("--abstention-acceptable", help="likewise: no answer is an acceptable answer"),
    option("--frame-policy", type=one_of(FramePolicy), default="gate", help="default: gate"),
    repeated(
        "--corroborating",
        "corroborating_authorities",
        metavar="AUTHORITY",
        help="an authority that gives a hard frame (default: ledger and author-merge)",
    ),
    repeated(
        "--cross-project",
        "cross_project_authorities",
        metavar="AUTHORITY",
        help="an authority that may link two projects (default: author-merge)",
    ),
)


@command
@argument("text", "the note, or - to read it from standard input")
@option("--id", help="your own id; one that exists updates that note")
@option("--source", type=one_of(Source), default="user", help="who says so (default: user)")
@option("--at", metavar="TIME", help="when it became true (default: now)")
@option("--valid-until", metavar="TIME", help="when it expires; a date lasts through that day")
@option("--thread", help="the conversation or document that it continues")
@option("--project", help="the project that it belongs to")
@repeated("--supersedes", metavar="ID", help="a note that it replaces")
@repeated("--contradicts", metavar="ID", help="a note that it disputes")
@option("--labels", type=json_object, metavar="JSON", help="its description of itself")
@option("--metadata", type=json_object, metavar="JSON", help="your own fields, to filter by")
@option("--pinned/--no-pinned", default=None, help="put it in every context (default: if it is a standing instruction)")
@unlabelled_option
@store_options(clearance=True)
def add(location: Location, as_json: bool, text: str, on_unlabelled: str, **fields: Any) -> None:
    text = text_or_stdin(text)
    with location.open(create=True, on_unlabelled=on_unlabelled) as store:
        note = store.remember(text, **fields)
    report_note(note, as_json)
    if note.notice:
        tell(note.notice)
    if note.status is Status.QUARANTINED:
        tell(f"It is held for review. `heedful relabel {shlex.quote(note.id)} --confirm` releases it.")


@command
@argument("query", "the request, or - to read it from standard input")
@option("-k", "--k", type=int, default=5, help="the most notes to give (default: 5)")
@option("--budget", type=int, default=800, help="the context's size in tokens (default: 800)")
@option("--as-of", metavar="TIME", help="answer as things stood then")
@option("--since", metavar="TIME", help="only evidence from then on")
@option("--until", metavar="TIME", help="only evidence up to then; a date lasts through that day")
@where_option
@flag("--context", help="print only the prompt-ready context")
@option("--frame", metavar="ID", help="the current task's note, which may narrow the evidence")
@_frame_options
@store_options(clearance=True)
def recall(location: Location, as_json: bool, query: str, context: bool, **asked: Any) -> None:
    query = text_or_stdin(query)
    settings = {name: asked.pop(name) for name in _FRAME_SETTINGS}
    with location.open(**settings) as store:
        found = store.recall(query, **asked)
    if as_json:
        print_json(found)
    elif context:
        say(found.context)
    else:
        _show_recall(found)


def _show_recall(found: Recall) -> None:
    say(verdict(found.action))
    for reason in found.reasons:
        say(f"  {reason.message} ", (f"({reason.code})", "dim"))
    if found.request_id:
        say(f"  `heedful approve {found.request_id}` shows what is withheld to this recall, once.")
    for title, notes in (("Rules that apply", found.rules), ("Pinned", found.pinned), ("Evidence", found.evidence)):
        if notes:
            say("\n", (title, "bold"))
        for note in notes:
            show_note(note, "  ")


@command
@option("--status", type=one_of([*Status, "all"]), default="active", help="default: active")
@option("--kind", help="only notes with this kind of finding, such as rule or credential")
@where_option
@flag("--own", help="leave out the notes of this namespace's ancestors")
@flag("--nested", help="also those of the namespaces inside this one")
@option("--contains", metavar="WORDS", help="only notes with these words, or this id")
@option("--limit", type=int, help="the most notes to give")
@option("--after", metavar="ID", help="the last id of the page before")
@store_options(clearance=True)
def list_notes(location: Location, as_json: bool, own: bool, **asked: Any) -> None:
    with location.open() as store:
        notes = store.list(inherited=not own, **asked)
        if as_json:
            print_json_list(notes)
            return
        note = None
        for note in notes:
            if asked["nested"]:
                say((one_line("/".join(note.namespace)), "bold"))
            show_note(note)
        if note is None:
            tell("No notes.")


@command
@argument("id", "the note's id")
@store_options(clearance=True)
def get(location: Location, as_json: bool, id: str) -> None:
    with location.open() as store:
        note = store.get(id)
    if note is None:
        raise _unknown(id)
    if as_json:
        print_json(note)
        return
    shown = note.to_dict() | {"findings": [f"{f.kind} {f.start}-{f.end}" for f in note.findings]}
    for name, value in shown.items():
        if value and name != "confirmed":
            say((f"{name:<12}", "dim"), value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    if not note.confirmed:
        say((f"{'confirmed':<12}", "dim"), "false")


@command
@argument("id", "the note's id")
@store_options(clearance=True)
def history(location: Location, as_json: bool, id: str) -> None:
    with location.open() as store:
        events = store.history(id)
    if not events:
        raise _unknown(id)
    if as_json:
        print_json(events)
        return
    for event in events:
        say(
            (f"{event.at:%Y-%m-%d %H:%M}  ", "dim"),
            (f"{event.kind} by {event.by or event.source}: ", "bold"),
            event.text,
        )


def _unknown(note_id: str) -> NotFoundError:
    return NotFoundError(f"This namespace has no note {note_id!r}. `heedful list --status all` shows the ids.")


@command
@argument("id", "the note's id")
@option("--at", metavar="TIME", help="when it stopped being true (default: now)")
@store_options()
def retract(location: Location, as_json: bool, id: str, at: str | None) -> None:
    with location.open() as store:
        report_note(store.retract(id, at=at), as_json)


@command
@argument("ids", "the notes to erase", nargs=-1)
@flag("--all", "everything", help="erase the namespace: its notes, grants and trail")
@store_options()
def forget(location: Location, as_json: bool, ids: tuple[str, ...], everything: bool) -> None:
    if everything == bool(ids):
        raise InputError("Give either the ids of the notes to erase, or --all for the whole namespace.")
    with location.open() as store:
        erased = store.forget(list(ids) or None, everything=everything)
    if as_json:
        print_json({"forgotten": erased})
    else:
        say(f"Erased {counted(erased, 'note')}.")


@command
@argument("a", "a note's id", required=False)
@argument("b", "another's", required=False)
@argument("relationship", ", ".join(Relationship), required=False)
@option("--authority", metavar="NAME", help="who vouches for it (with --git, default: ledger)")
@option("--at", metavar="TIME", help="from when it holds (default: now)")
@option("--resolves/--no-resolves", default=None, help="default: yes, except for a correspondence")
@option("--id", help="your own id for it")
@option(
    "--source",
    type=one_of(Source),
    help="who says so (default: operator); with --git, who wrote the messages (default: agent)",
)
@flag("--list", "listing", help="list the reconciliations, or those of one note")
@option("--git", metavar="REPO", help="record its commits, and relate each to the tasks that it names")
@option("--limit", type=int, help=f"with --git: how many of the last commits to read (default: {_COMMITS})")
@option("--project", help="with --git: the commits' project (default: their task's, else the repository's name)")
@store_options()
def reconcile(location: Location, as_json: bool, git: str | None, listing: bool, **options: Any) -> None:
    """Give A B RELATIONSHIP --authority NAME, or --git REPO, or --list [ID]."""
    given = {name: value for name, value in options.items() if value is not None}
    if listing and git is not None:
        raise InputError("Give --git or --list, not both.")
    if git is not None:
        _refuse_with("--git", given, "a", "at", "resolves", "id")
        _reconcile_commits(location, as_json, git, **given)
    elif listing:
        _refuse_with("--list", given, "b", "authority", "at", "resolves", "id", "source", "limit", "project")
        _list_reconciliations(location, as_json, given.get("a"))
    else:
        _refuse_with("two notes", given, "limit", "project")
        _reconcile_notes(location, as_json, given)


def _refuse_with(mode: str, given: dict[str, Any], *names: str) -> None:
    for name in names:
        if name in given:
            what = "That id" if name in ("a", "b") else f"--{name}"
            raise InputError(f"{what} has no meaning with {mode}. Leave it out.")


def _reconcile_notes(location: Location, as_json: bool, given: dict[str, Any]) -> None:
    if "relationship" not in given or "authority" not in given:
        raise InputError(
            "Name two notes, their relationship and an authority, as in "
            "`heedful reconcile commit-118 intent-401 completes --authority ledger`; or pass --git REPO."
        )
    with location.open() as store:
        added = store.reconcile(**given)
    if as_json:
        print_json(added)
    else:
        show_reconciliation(added)


def _list_reconciliations(location: Location, as_json: bool, note_id: str | None) -> None:
    with location.open() as store:
        found = store.reconciliations(note_id)
    if as_json:
        print_json_list(found)
        return
    for one in found:
        show_reconciliation(one)
    if not found:
        tell("No reconciliations.")


def _reconcile_commits(location: Location, as_json: bool, git: str, limit: int | None = None, **given: Any) -> None:
    from heedful.integrations.git import reconcile_commits
    from heedful.integrations.git_log import repository_name

    def progress(done: int, total: int) -> None:
        if done < total:
            tell(f"Recorded {done:,} of {total:,} commits.")

    # A mistyped repository must not leave an empty store behind.
    repository_name(Path(git).expanduser())
    with location.open(create=True) as store:
        report = reconcile_commits(store, git, limit=_COMMITS if limit is None else limit, progress=progress, **given)
    if limit is None and report.read == _COMMITS:
        tell(f"Only the last {_COMMITS} commits were read. --limit reads more.")
    if as_json:
        print_json(report)
        return
    for one in report.reconciliations:
        show_reconciliation(one)
    added = counted(len(report.reconciliations), "reconciliation")
    say(f"Read {counted(report.read, 'commit')}: recorded {len(report.recorded):,}, and added {added}.")
    if report.recorded and not report.reconciliations:
        tell("No new commit names a note by its id or its ticket, as `Fixes PAY-12` does.")


@command
@argument("id", "the note that stands for the task")
@option("--as-of", metavar="TIME", help="explain it as things stood then")
@_frame_options
@store_options()
def frame(location: Location, as_json: bool, id: str, **asked: Any) -> None:
    settings = {name: asked.pop(name) for name in _FRAME_SETTINGS}
    with location.open(**settings) as store:
        timeline = store.frame(id, **asked)
    if as_json:
        print_json(timeline)
    else:
        show_timeline(timeline)
