"""The commands that serve a store to other programs. `hook` has a file of its own, since it must start quickly."""

import json
import logging
import sys
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from click import option

from heedful.cli.options import (
    Location,
    config_option,
    flag,
    listed,
    one_of,
    repeated,
    rule_options,
    store_options,
    unlabelled_option,
)
from heedful.cli.output import one_line, print_json, print_json_list, say, tell
from heedful.cli.parsing import argument, command
from heedful.cli.streams import give_up_stdout, stdout_to_stderr
from heedful.core.errors import InputError
from heedful.core.tokens import Role, Token

if TYPE_CHECKING:
    from heedful.store import Store


@command
@option("--agent", help="the name that grants and the trail know this client by")
@option("-k", type=int, default=5, help="the most notes in a recall (default: 5)")
@option("--budget", type=int, default=800, help="tokens in a recall's context (default: 800)")
@flag("--verbose", help="log each call's name to standard error")
@config_option
@rule_options
@store_options(clearance=True)
def mcp(
    location: Location,
    as_json: bool,
    agent: str | None,
    k: int,
    budget: int,
    verbose: bool,
    config: str | None,
    rule_settings: dict[str, Any],
) -> None:
    start_logging(verbose)
    with stdout_to_stderr():
        from heedful.integrations.mcp import build_server
        from heedful.integrations.memory_tools import MemoryTools

        store = location.open(create=True, config=config, **rule_settings)
    with store:
        # A wrong option should stop the start, and not fail every call.
        MemoryTools(store, k=k, budget=budget)
        store.gate(agent=agent)
        if sys.stdin.isatty():
            tell("This waits for an MCP client on standard input; docs/mcp.md shows how to set one up.")
        try:
            build_server(store, agent=agent, k=k, budget=budget).run()
        finally:
            # The SDK diverts stray output only while it serves, and a buffer may hold some until the exit.
            give_up_stdout()


def start_logging(verbose: bool) -> None:
    logging.basicConfig(level=logging.INFO if verbose else logging.WARNING, format="heedful: %(message)s")


@command
@option("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
@option("--port", type=int, default=8733, help="0 picks a free one (default: 8733)")
@repeated("--allow-host", metavar="NAME", help="a name that clients reach it by")
@option("--max-body", type=int, metavar="BYTES", help="the largest request (default: 4 MiB)")
@unlabelled_option
@flag("--verbose", help="log each request to standard error")
@config_option
@rule_options
@store_options()
def serve(
    location: Location,
    as_json: bool,
    host: str,
    port: int,
    allow_host: list[str] | None,
    max_body: int | None,
    verbose: bool,
    rule_settings: dict[str, Any],
    **settings: Any,
) -> None:
    """With --namespace, only its tokens and those nested in it are taken."""
    from heedful.server import create_app
    from heedful.server.listening import Listener

    start_logging(verbose)
    settings |= rule_settings
    with closing(Listener(host, port)) as listener, location.open(create=True, **settings) as store:
        app = create_app(
            store,
            hosts=listener.hosts(allow_host or []),
            within=None if location.namespace is None else location.namespace.split("/"),
            **({} if max_body is None else {"max_body": max_body}),
        )
        if as_json:
            print(json.dumps({"url": listener.url}), flush=True)
        tell(f"Review page  {listener.url}/\nJSON API     {listener.url}/docs\nMCP          {listener.url}/mcp")
        if not listener.is_loopback:
            tell("Other machines can reach this, and it is not encrypted. Put a proxy with TLS in front of it.")
        if not store.tokens(everywhere=True):
            tell("This store has no token yet. Make one with `heedful tokens add NAME --role operator`.")
        listener.run(app)


@command
@argument("verb", "default: list", type=one_of(("list", "add", "revoke")), default="list")
@argument("name", "with add: who holds it, as grants name agents; with revoke: its id", required=False)
@option("--role", type=one_of(Role), help="with add (default: agent)")
@listed("--clearance", metavar="KINDS", help="with add: kinds to show it")
@option("--expires-at", metavar="TIME", help="with add: a date lasts through that day")
@flag("--nested", help="with add: an operator's that also reaches the namespaces inside its own")
@flag("--ended", help="with list: also those that are expired or revoked")
@store_options()
def tokens(location: Location, as_json: bool, verb: str, name: str, ended: bool, **terms: Any) -> None:
    """list and revoke cover every namespace, unless --namespace names one."""
    if (name is None) != (verb == "list") or (any(terms.values()) and verb != "add"):
        raise InputError("Use `heedful tokens` with one of: list, add NAME [--role ...], revoke ID.")
    everywhere = location.namespace is None
    with replace(location, clearance=terms["clearance"]).open(create=verb == "add") as store:
        if verb == "add":
            terms["role"] = terms["role"] or Role.AGENT
            _report_new_token(*store.add_token(name, **terms), as_json)
        elif verb == "list":
            _list_tokens(store.tokens(everywhere=everywhere, ended=ended), as_json)
        else:
            _revoke_token(store, name, everywhere, as_json)


def _report_new_token(token: Token, secret: str, as_json: bool) -> None:
    if as_json:
        print_json(token.to_dict() | {"secret": secret})
        return
    print(secret)
    tell(f"Token {token.id}: {_in_words(token)}. Copy it now: only its hash is kept.")


def _list_tokens(found: list[Token], as_json: bool) -> None:
    if as_json:
        print_json_list(found)
        return
    for token in found:
        say((token.id, "dim"), "  ", _in_words(token))
    if not found:
        tell("No tokens. Make one with `heedful tokens add NAME`.")


def _revoke_token(store: "Store", id: str, everywhere: bool, as_json: bool) -> None:
    known = store.tokens(everywhere=everywhere, ended=True)
    home = next((store.namespace(token.namespace) for token in known if token.id == id), store)
    token = home.revoke_token(id)
    if as_json:
        print_json(token)
    else:
        say((token.id, "dim"), "  ", _in_words(token))


def _in_words(token: Token) -> str:
    parts = [token.name, f"{token.role} in {'/'.join(token.namespace)}"]
    if token.nested:
        parts[-1] += " and those inside it"
    if token.clearance:
        parts.append(f"cleared for {' and '.join(token.clearance)}")
    for word, moment in (("until", token.expires_at), ("revoked", token.revoked_at)):
        if moment:
            parts.append(f"{word} {moment:%Y-%m-%d %H:%M} UTC")
    return one_line(", ".join(parts))
