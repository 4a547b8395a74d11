"""`add`, `retract` and `forget`."""

import shlex
from argparse import ArgumentParser, Namespace

from heedful.cli.commands import Run
from heedful.cli.notes import report_note
from heedful.cli.options import json_object, open_store, store_options, text_or_stdin
from heedful.cli.output import counted, print_json, say, tell
from heedful.core.errors import InputError
from heedful.core.notes import Source, Status
from heedful.core.settings import OnUnlabelled

_SOURCES = [source.value for source in Source]
_PASSED_ON = (
    "id",
    "source",
    "at",
    "thread",
    "project",
    "supersedes",
    "contradicts",
    "valid_until",
    "labels",
    "metadata",
)


def add(parser: ArgumentParser) -> Run:
    parser.add_argument("text", help="the note, or - to read it from standard input")
    parser.add_argument("--id", help="your own id; one that exists updates that note")
    parser.add_argument("--source", choices=_SOURCES, default="user", help="who says so (default: user)")
    parser.add_argument("--at", metavar="TIME", help="when it became true (default: now)")
    parser.add_argument("--valid-until", metavar="TIME", help="when it expires; a date lasts through that day")
    parser.add_argument("--thread", help="the conversation or document that it continues")
    parser.add_argument("--project", help="the project that it belongs to")
    parser.add_argument("--supersedes", action="append", metavar="ID", help="a note that it replaces")
    parser.add_argument("--contradicts", action="append", metavar="ID", help="a note that it disputes")
    parser.add_argument("--labels", type=json_object, metavar="JSON", help="its description of itself")
    parser.add_argument("--metadata", type=json_object, metavar="JSON", help="your own fields, to filter by")
    parser.add_argument(
        "--on-unlabelled",
        choices=[choice.value for choice in OnUnlabelled],
        default="repair",
        help="what to do with a sensitive note that lacks authority labels (default: repair)",
    )
    store_options(parser, clearance=True)

    def run(args: Namespace) -> None:
        text = text_or_stdin(args.text)
        with open_store(args, create=True, on_unlabelled=args.on_unlabelled) as store:
            note = store.remember(text, **{name: getattr(args, name) for name in _PASSED_ON})
        report_note(args, note)
        if note.status is Status.QUARANTINED:
            tell(f"It is held for review. `heedful relabel {shlex.quote(note.id)} --confirm` releases it.")

    return run


def retract(parser: ArgumentParser) -> Run:
    parser.add_argument("id")
    parser.add_argument("--at", metavar="TIME", help="when it stopped being true (default: now)")
    store_options(parser)

    def run(args: Namespace) -> None:
        with open_store(args) as store:
            report_note(args, store.retract(args.id, at=args.at))

    return run


def forget(parser: ArgumentParser) -> Run:
    parser.add_argument("ids", nargs="*", metavar="ID")
    parser.add_argument("--all", action="store_true", help="erase the namespace: its notes, grants and trail")
    store_options(parser)

    def run(args: Namespace) -> None:
        if args.all == bool(args.ids):
            raise InputError("Give either the ids of the notes to erase, or --all for the whole namespace.")
        with open_store(args) as store:
            erased = store.forget(args.ids or None, everything=args.all)
        if args.json:
            print_json({"forgotten": erased})
        else:
            say(f"Erased {counted(erased, 'note')}.")

    return run
