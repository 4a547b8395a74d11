"""`serve` and `tokens`."""

import json
import logging
from argparse import ArgumentParser, Namespace
from contextlib import closing
from typing import TYPE_CHECKING

from heedful.cli.acting import config_option
from heedful.cli.commands import Run
from heedful.cli.options import open_store, store_options, words
from heedful.cli.output import one_line, print_json, print_json_list, say, tell
from heedful.core.errors import InputError
from heedful.core.settings import OnUnlabelled
from heedful.core.tokens import Role, Token

if TYPE_CHECKING:
    from heedful.store import Store


def serve(parser: ArgumentParser) -> Run:
    parser.description = f"{parser.description} With --namespace, only its tokens and those nested in it are taken."
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--port", type=int, default=8733, help="0 picks a free one (default: 8733)")
    parser.add_argument(
        "--allow-host", action="append", default=[], metavar="NAME", help="a name that clients reach it by"
    )
    parser.add_argument("--max-body", type=int, metavar="BYTES", help="the largest request (default: 4 MiB)")
    parser.add_argument(
        "--on-unlabelled",
        choices=[one.value for one in OnUnlabelled],
        default="repair",
        help="for a sensitive note with no authority labels (default: repair)",
    )
    parser.add_argument("--verbose", action="store_true", help="log each request to standard error")
    config_option(parser)
    store_options(parser)

    def run(args: Namespace) -> None:
        from heedful.server import create_app
        from heedful.server.listening import Listener

        logging.basicConfig(level=logging.INFO if args.verbose else logging.WARNING, format="heedful: %(message)s")
        with (
            closing(Listener(args.host, args.port)) as listener,
            open_store(args, create=True, config=args.config, on_unlabelled=args.on_unlabelled) as store,
        ):
            app = create_app(
                store,
                hosts=listener.hosts(args.allow_host),
                within=None if args.namespace is None else args.namespace.split("/"),
                **({} if args.max_body is None else {"max_body": args.max_body}),
            )
            if args.json:
                print(json.dumps({"url": listener.url}), flush=True)
            tell(f"Review page  {listener.url}/\nJSON API     {listener.url}/docs\nMCP          {listener.url}/mcp")
            if not listener.is_loopback:
                tell("Other machines can reach this, and it is not encrypted. Put a proxy with TLS in front of it.")
            if not store.tokens(everywhere=True):
                tell("This store has no token yet. Make one with `heedful tokens add NAME --role operator`.")
            listener.run(app)

    return run


def tokens(parser: ArgumentParser) -> Run:
    parser.description = f"{parser.description} list and revoke cover every namespace, unless --namespace names one."
    parser.add_argument("verb", nargs="?", choices=["list", "add", "revoke"], default="list")
    parser.add_argument("name", nargs="?", help="with add: who holds it, as grants name agents; with revoke: its id")
    parser.add_argument("--role", choices=[one.value for one in Role], help="with add (default: agent)")
    parser.add_argument("--clearance", action="extend", type=words, metavar="KINDS", help="with add: kinds to show it")
    parser.add_argument("--expires-at", metavar="TIME", help="with add: a date lasts through that day")
    parser.add_argument("--ended", action="store_true", help="with list: also those that are expired or revoked")
    store_options(parser)

    def run(args: Namespace) -> None:
        terms = args.role or args.clearance or args.expires_at
        if (args.name is None) != (args.verb == "list") or (terms and args.verb != "add"):
            raise InputError("Use `heedful tokens` with one of: list, add NAME [--role ...], revoke ID.")
        with open_store(args, create=args.verb == "add") as store:
            {"add": _add, "list": _list, "revoke": _revoke}[args.verb](args, store)

    return run


def _add(args: Namespace, store: "Store") -> None:
    role = args.role or Role.AGENT
    token, secret = store.add_token(args.name, role=role, clearance=args.clearance, expires_at=args.expires_at)
    if args.json:
        print_json(token.to_dict() | {"secret": secret})
        return
    print(secret)
    tell(f"Token {token.id}: {_in_words(token)}. Copy it now: only its hash is kept.")


def _list(args: Namespace, store: "Store") -> None:
    found = store.tokens(everywhere=args.namespace is None, ended=args.ended)
    if args.json:
        print_json_list(found)
        return
    for token in found:
        say((token.id, "dim"), "  ", _in_words(token))
    if not found:
        tell("No tokens. Make one with `heedful tokens add NAME`.")


def _revoke(args: Namespace, store: "Store") -> None:
    known = store.tokens(everywhere=args.namespace is None, ended=True)
    home = next((store.namespace(token.namespace) for token in known if token.id == args.name), store)
    token = home.revoke_token(args.name)
    if args.json:
        print_json(token)
    else:
        say((token.id, "dim"), "  ", _in_words(token))


def _in_words(token: Token) -> str:
    parts = [token.name, f"{token.role} in {'/'.join(token.namespace)}"]
    if token.clearance:
        parts.append(f"cleared for {' and '.join(token.clearance)}")
    for word, moment in (("until", token.expires_at), ("revoked", token.revoked_at)):
        if moment:
            parts.append(f"{word} {moment:%Y-%m-%d %H:%M} UTC")
    return one_line(", ".join(parts))
