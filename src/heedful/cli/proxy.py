"""`heedful proxy`."""

import logging
import math
import os
import re
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import option

from heedful.cli.commands import COMMANDS
from heedful.cli.connect import start_logging
from heedful.cli.options import Location, config_option, flag, one_of, repeated, rule_options, store_options
from heedful.cli.output import tell
from heedful.cli.parsing import argument, command
from heedful.cli.streams import give_up_stdout, stdout_to_stderr
from heedful.core.errors import InputError

if TYPE_CHECKING:
    from heedful.integrations.proxy.upstream import Address, Command

# These may hold a password or a key, and were meant for heedful.
_OWN_VARIABLES = re.compile(r"HEEDFUL_(STORE|EMBEDDER|JUDGE)(_KEY)?")
_HEADER = re.compile(r"([\w-]+):\s*([ -~]*)", re.ASCII)
_SERVER_STOPPED = 1


@command
@argument("server", "after --, the command that starts the server; or its URL", nargs=-1, required=True)
@repeated("--rules", metavar="FILE", help="rules in prose, followed as the file is edited")
@rule_options
@option("--unmatched", type=one_of(("allow", "verify_first")), help="for a change that no grant covers (default: ask)")
@flag("--observe", help="record verdicts, and stop nothing")
@option("--agent", help="the name that grants and the trail know this client by")
@option("--cwd", metavar="DIR", help="where the server starts relative paths from")
@flag("--no-history", help="triggers are told that the earlier calls are unknown")
@option(
    "--timeout", type=float, default=120, metavar="SECONDS", help="how long the server may be silent (default: 120)"
)
@repeated("--header", metavar="'NAME: VALUE'", help="with a URL; ${NAME} stands for a variable")
@config_option
@store_options(clearance=True)
def proxy(
    location: Location,
    as_json: bool,
    server: tuple[str, ...],
    rules: list[str] | None,
    rule_settings: dict[str, Any],
    observe: bool,
    agent: str | None,
    cwd: str | None,
    no_history: bool,
    timeout: float,
    header: list[str] | None,
    **settings: Any,
) -> int:
    """Put `heedful proxy --` before a server's command in the client's settings."""
    # Opening a store sets variables of its own, which the server must not get.
    environment = {name: value for name, value in os.environ.items() if not _OWN_VARIABLES.fullmatch(name)}
    if not timeout >= 0:
        raise InputError("--timeout must be a number of seconds, or 0 for no limit.")
    start_logging(verbose=False)
    # The SDK logs a line that it cannot parse, which may hold a secret.
    logging.getLogger("mcp").setLevel(logging.CRITICAL)
    upstream = _upstream(server, header or [], environment)

    import anyio

    from heedful.calls.conversation import Conversation
    from heedful.integrations.proxy.calls import Calls
    from heedful.integrations.proxy.governed import Governed
    from heedful.integrations.proxy.relay import serve

    folder = Path(cwd).expanduser().absolute() if cwd else upstream.folder
    conversation = Conversation(cwd=folder, history=None if no_history else ())
    with stdout_to_stderr():
        store = location.open(create=True, observe=observe or None, **settings, **rule_settings)
    with store:
        with stdout_to_stderr():
            own = [settings["config"] or os.environ.get("HEEDFUL_CONFIG"), rule_settings.get("rules_file")]
            governed = Governed(store, agent, _paths(rules or []), _paths(own), COMMANDS, folder)
            if imported := governed.follow():
                for notice in imported.notices:
                    tell(f"heedful: {notice}")
        if sys.stdin.isatty():
            tell("This waits for an MCP client on standard input; docs/proxy.md shows how to set one up.")
        try:
            calls = partial(Calls, governed.gate_for, conversation)
            return 0 if anyio.run(serve, upstream, governed.gate, calls, timeout or math.inf) else _SERVER_STOPPED
        finally:
            give_up_stdout()


def _upstream(server: Sequence[str], headers: Sequence[str], environment: Mapping[str, str]) -> "Command | Address":
    from heedful.integrations.proxy.upstream import Address, Command

    if not server[0].lower().startswith(("http://", "https://")):
        if headers:
            raise InputError("--header is for a server at a URL. A command gets the proxy's environment.")
        return Command(server, environment)
    if len(server) > 1:
        raise InputError("Give the server's URL alone, or its command after --.")
    return Address(server[0], dict(map(_header, headers)))


def _header(text: str) -> tuple[str, str]:
    try:
        text = re.sub(r"\$\{(\w+)\}", lambda name: os.environ[name[1]], text)
    except KeyError as error:
        raise InputError(f"--header names the variable {error}, which is not set. Set it for the proxy.") from None
    if not (match := _HEADER.fullmatch(text.strip())):
        raise InputError("--header must be written 'Name: value', in ASCII and on one line.")
    return match[1], match[2]


def _paths(names: Sequence[str | None]) -> list[Path]:
    return [Path(name).expanduser().absolute() for name in names if name]
