"""`recall`, `list`, `get` and `history`."""

import json
from argparse import ArgumentParser, Namespace

from heedful.cli.commands import Run
from heedful.cli.framing import frame_options, frame_settings, stakes
from heedful.cli.notes import show_note
from heedful.cli.options import open_store, store_options, text_or_stdin, where_option
from heedful.cli.output import print_json, print_json_list, say, tell, verdict
from heedful.core.errors import NotFoundError
from heedful.core.notes import Status
from heedful.core.recalls import Recall


def recall(parser: ArgumentParser) -> Run:
    parser.add_argument("query", help="the request, or - to read it from standard input")
    parser.add_argument("-k", "--k", type=int, default=5, help="the most notes to give (default: 5)")
    parser.add_argument("--budget", type=int, default=800, help="the context's size in tokens (default: 800)")
    parser.add_argument("--as-of", metavar="TIME", help="answer as things stood then")
    where_option(parser)
    parser.add_argument("--context", action="store_true", help="print only the prompt-ready context")
    parser.add_argument("--frame", metavar="ID", help="the current task's note, which may narrow the evidence")
    frame_options(parser)
    store_options(parser, clearance=True)

    def run(args: Namespace) -> None:
        query = text_or_stdin(args.query)
        with open_store(args, **frame_settings(args)) as store:
            found = store.recall(
                query,
                k=args.k,
                budget=args.budget,
                as_of=args.as_of,
                where=args.where,
                frame=args.frame,
                **stakes(args),
            )
        if args.json:
            print_json(found)
        elif args.context:
            say(found.context)
        else:
            _show_recall(found)

    return run


def _show_recall(found: Recall) -> None:
    say(verdict(found.action))
    for reason in found.reasons:
        say(f"  {reason.message} ", (f"({reason.code})", "dim"))
    if found.request_id:
        say(f"  `heedful approve {found.request_id}` shows what is withheld to this recall, once.")
    for title, notes in (("Rules that apply", found.rules), ("Evidence", found.evidence)):
        if notes:
            say("\n", (title, "bold"))
        for note in notes:
            show_note(note, "  ")


def list_notes(parser: ArgumentParser) -> Run:
    statuses = [status.value for status in Status if status is not Status.OUTDATED]
    parser.add_argument("--status", choices=[*statuses, "all"], default="active", help="default: active")
    parser.add_argument("--kind", help="only notes with this kind of finding, such as rule or credential")
    where_option(parser)
    parser.add_argument("--own", action="store_true", help="leave out the notes of this namespace's ancestors")
    parser.add_argument("--limit", type=int, help="the most notes to give")
    parser.add_argument("--after", metavar="ID", help="the last id of the page before")
    store_options(parser, clearance=True)

    def run(args: Namespace) -> None:
        with open_store(args) as store:
            notes = store.list(
                where=args.where,
                status=args.status,
                kind=args.kind,
                inherited=not args.own,
                limit=args.limit,
                after=args.after,
            )
            if args.json:
                print_json_list(notes)
                return
            note = None
            for note in notes:
                show_note(note)
            if note is None:
                tell("No notes.")

    return run


def get(parser: ArgumentParser) -> Run:
    parser.add_argument("id")
    store_options(parser, clearance=True)

    def run(args: Namespace) -> None:
        with open_store(args) as store:
            note = store.get(args.id)
        if note is None:
            raise _unknown(args.id)
        if args.json:
            print_json(note)
            return
        shown = note.to_dict() | {"findings": [f"{f.kind} {f.start}-{f.end}" for f in note.findings]}
        for name, value in shown.items():
            if value and name != "confirmed":
                say((f"{name:<12}", "dim"), value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        if not note.confirmed:
            say((f"{'confirmed':<12}", "dim"), "false")

    return run


def history(parser: ArgumentParser) -> Run:
    parser.add_argument("id")
    store_options(parser, clearance=True)

    def run(args: Namespace) -> None:
        with open_store(args) as store:
            events = store.history(args.id)
        if not events:
            raise _unknown(args.id)
        if args.json:
            print_json(events)
            return
        for event in events:
            say(
                (f"{event.at:%Y-%m-%d %H:%M}  ", "dim"),
                (f"{event.kind} by {event.by or event.source}: ", "bold"),
                event.text,
            )

    return run


def _unknown(note_id: str) -> NotFoundError:
    return NotFoundError(f"This namespace has no note {note_id!r}. `heedful list --status all` shows the ids.")
