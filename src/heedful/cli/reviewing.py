"""`scan`, `reveal` and `relabel`: seeing and correcting what the write gate does."""

from argparse import ArgumentParser, Namespace

import heedful
from heedful.cli.commands import Run
from heedful.cli.notes import report_note
from heedful.cli.options import json_object, json_option, open_store, store_options, text_or_stdin, words
from heedful.cli.output import print_json, say
from heedful.secrets.mask import redact


def scan(parser: ArgumentParser) -> Run:
    parser.add_argument("text", help="the text, or - to read it from standard input")
    parser.add_argument("--store", metavar="PATH", help="use this store's own patterns too")
    json_option(parser)

    def run(args: Namespace) -> None:
        text = text_or_stdin(args.text)
        if args.store is None:
            findings = heedful.scan(text)
        else:
            with heedful.open(args.store, create=False) as store:
                findings = store.scan(text)
        if args.json:
            print_json({"text": redact(text, findings), "findings": findings})
            return
        say(redact(text, findings))
        for finding in findings:
            kind = f"{finding.kind}: {finding.level}" if finding.level else finding.kind
            say("  ", (kind, "yellow"), f", characters {finding.start} to {finding.end} ({finding.detector})")
        if not findings:
            say(("  Nothing was found.", "dim"))

    return run


def reveal(parser: ArgumentParser) -> Run:
    parser.add_argument("handle", help="such as '[credential:k3v9q2mx7d4hb]'")
    store_options(parser)

    def run(args: Namespace) -> None:
        with open_store(args) as store:
            value = store.reveal(args.handle)
        if args.json:
            print_json({"handle": args.handle, "value": value})
        else:
            say(value)

    return run


def relabel(parser: ArgumentParser) -> Run:
    parser.add_argument("id")
    parser.add_argument(
        "--clear", action="extend", type=words, default=[], metavar="KINDS", help="false alarms to drop"
    )
    parser.add_argument("--mark", metavar="KIND", help="withhold --span, or else the whole note, as this kind")
    parser.add_argument("--span", metavar="TEXT", help="the exact text to withhold")
    parser.add_argument("--level", choices=["warn", "verify_first", "block"], help="make the note a rule")
    parser.add_argument("--labels", type=json_object, metavar="JSON", help="labels to set")
    parser.add_argument("--confirm", action="store_true", help="release it from quarantine, or confirm an agent's rule")
    store_options(parser, clearance=True)

    def run(args: Namespace) -> None:
        asked = {name: getattr(args, name) for name in ("clear", "mark", "span", "level", "labels", "confirm")}
        with open_store(args) as store:
            report_note(args, store.relabel(args.id, **asked))

    return run
