"""`authorize` and `log`."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable

from heedful.cli.commands import Run
from heedful.cli.options import json_object, open_store, store_options, text_or_stdin
from heedful.cli.output import one_line, print_json, print_json_list, say, tell, verdict
from heedful.core.actions import Reason
from heedful.core.calls import Operation
from heedful.core.errors import InputError

_NOT_ALLOWED = 1


def config_option(parser: ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", help="a heedful.toml (default: HEEDFUL_CONFIG)")


def authorize(parser: ArgumentParser) -> Run:
    parser.add_argument("tool", help="the tool's name")
    parser.add_argument("arguments", nargs="?", default="{}", help="a JSON object, or - to read standard input")
    parser.add_argument("--agent", help="who makes the call")
    parser.add_argument("--description", help="the tool's own description")
    parser.add_argument("--operation", type=json_object, metavar="JSON", help="the operation's fields, if known")
    parser.add_argument("--satisfied", action="append", metavar="ID", help="a rule or handle that you have checked")
    parser.add_argument("--dry-run", action="store_true", help="spend and record nothing")
    parser.add_argument("--as-of", metavar="TIME", help="a dry run at that time")
    parser.add_argument("--check", action="store_true", help="exit with status 1 unless the call is allowed")
    config_option(parser)
    store_options(parser, clearance=True)

    def run(args: Namespace) -> int:
        try:
            arguments = json_object(text_or_stdin(args.arguments))
        except ArgumentTypeError as error:
            raise InputError(f"The call's arguments: {error}") from None
        options = ("agent", "description", "operation", "satisfied", "dry_run", "as_of")
        with open_store(args, config=args.config) as store:
            decision = store.authorize(args.tool, arguments, **{name: getattr(args, name) for name in options})
        if args.json:
            print_json(decision)
        else:
            say(verdict(decision.verdict), f"  {in_words(decision.operation)}")
            show_reasons(decision.reasons)
            if decision.request_id:
                say(f"  `heedful approve {decision.request_id}` lets exactly this call through, once.")
        return _NOT_ALLOWED if args.check and not decision else 0

    return run


def in_words(operation: Operation) -> str:
    parts = (
        ("on", ", ".join(operation.resources)),
        ("to", ", ".join(operation.recipients)),
        ("in", operation.scope),
        ("amount", None if operation.amount is None else f"{operation.amount:,.15g}"),
        ("unreadable:", ", ".join(operation.unreadable)),
    )
    return one_line(", ".join([operation.action_type, *(f"{word} {value}" for word, value in parts if value)]))


def show_reasons(reasons: Iterable[Reason]) -> None:
    for reason in reasons:
        say(f"  {one_line(reason.message)} ", (f"({reason.code})", "dim"))


def log(parser: ArgumentParser) -> Run:
    parser.add_argument("--event", help="such as authorize, recall, written, reveal or approve")
    parser.add_argument("--subject", help="a tool's name, or the id of a note, grant or request")
    parser.add_argument("--outcome", help="such as block or verify_first")
    parser.add_argument("--since", metavar="TIME")
    parser.add_argument("--limit", type=int, default=50, help="the most entries, the newest first (default: 50)")
    parser.add_argument("--before", type=int, metavar="ID", help="the last id of the page before")
    config_option(parser)
    store_options(parser)

    def run(args: Namespace) -> None:
        options = ("event", "subject", "outcome", "since", "limit", "before")
        with open_store(args, config=args.config) as store:
            entries = store.log(**{name: getattr(args, name) for name in options})
        if args.json:
            print_json_list(entries)
            return
        for entry in entries:
            what = " ".join(filter(None, (entry.event, entry.subject, entry.actor and f"by {entry.actor}")))
            outcome = (": ", verdict(entry.outcome)) if entry.outcome else ()
            facts = {name: value for name, value in entry.detail.items() if value and name not in ("reasons", "call")}
            rest = f"  {json.dumps(facts, ensure_ascii=False)}" if facts else ""
            say((f"{entry.id}  {entry.at:%Y-%m-%d %H:%M:%S}  ", "dim"), one_line(what), *outcome, (rest, "dim"))
            show_reasons(Reason(**reason) for reason in entry.detail.get("reasons", ()))
        if not entries:
            tell("No entries.")

    return run
