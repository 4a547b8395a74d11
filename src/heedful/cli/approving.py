"""`approve`: the operator's queue."""

import json
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from heedful.cli.acting import in_words, show_reasons
from heedful.cli.commands import Run
from heedful.cli.options import open_store, store_options
from heedful.cli.output import one_line, print_json, print_json_list, say, tell, verdict
from heedful.core.calls import Request
from heedful.core.errors import InputError, NotFoundError

if TYPE_CHECKING:
    from heedful.store import Store


def approve(parser: ArgumentParser) -> Run:
    parser.add_argument("id", nargs="?", help="the request to approve; with none, list those that wait")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--show", action="store_true", help="show the request in full, and leave it waiting")
    instead.add_argument("--deny", action="store_true", help="turn it down, or take back an unused approval")
    instead.add_argument("--expires-at", metavar="TIME", help="when the approval lapses (default: in an hour)")
    store_options(parser, clearance=True)

    def run(args: Namespace) -> None:
        if args.id is None and (args.show or args.deny or args.expires_at):
            raise InputError("Give the request's id. `heedful approve` lists them.")
        with open_store(args) as store:
            if args.id is None:
                _list(args, store.pending())
                return
            request = _answer(args, store)
        if args.json:
            print_json(request)
        else:
            _show(request)

    return run


def _answer(args: Namespace, store: "Store") -> Request:
    if args.deny:
        return store.deny(args.id)
    if not args.show:
        return store.approve(args.id, expires_at=args.expires_at)
    for request in store.pending():
        if request.id == args.id:
            return request
    raise NotFoundError(f"No request {args.id!r} waits in this namespace. `heedful approve` lists them.")


def _list(args: Namespace, waiting: list[Request]) -> None:
    if args.json:
        print_json_list(waiting)
        return
    for request in waiting:
        _headline(request)
    tell("`heedful approve ID` approves one; add --show or --deny." if waiting else "Nothing waits for approval.")


def _headline(request: Request) -> None:
    what = in_words(request.operation) if request.kind == "call" else json.dumps(request.arguments["query"])
    who = f" by {request.agent}" if request.agent else ""
    when = f"{request.id}  {request.created_at:%Y-%m-%d %H:%M}  "
    say((when, "dim"), verdict(request.verdict), "  ", (one_line(request.tool), "bold"), one_line(who), f": {what}")


def _show(request: Request) -> None:
    _headline(request)
    say("  " + json.dumps(request.arguments, indent=2, ensure_ascii=False).replace("\n", "\n  "))
    show_reasons(request.reasons)
    until = f"until {request.expires_at:%Y-%m-%d %H:%M} UTC"
    endings = {"approved": f"Approved: exactly this {request.kind} goes through once, {until}.", "denied": "Denied."}
    say((endings.get(request.status, f"It waits {until}."), "bold"))
