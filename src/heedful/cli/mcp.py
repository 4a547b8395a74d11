"""`mcp`."""

import logging
import sys
from argparse import ArgumentParser, Namespace

from heedful.cli.acting import config_option
from heedful.cli.commands import Run
from heedful.cli.options import open_store, store_options
from heedful.cli.output import tell
from heedful.cli.streams import give_up_stdout, stdout_to_stderr


def mcp(parser: ArgumentParser) -> Run:
    parser.add_argument("--agent", help="the name that grants and the trail know this client by")
    parser.add_argument("-k", type=int, default=5, help="the most notes in a recall (default: 5)")
    parser.add_argument("--budget", type=int, default=800, help="tokens in a recall's context (default: 800)")
    parser.add_argument("--verbose", action="store_true", help="log each call's name to standard error")
    config_option(parser)
    store_options(parser, clearance=True)

    def run(args: Namespace) -> None:
        logging.basicConfig(level=logging.INFO if args.verbose else logging.WARNING, format="heedful: %(message)s")
        with stdout_to_stderr():
            from heedful.integrations.mcp import build_server
            from heedful.integrations.memory_tools import MemoryTools

            store = open_store(args, create=True, config=args.config)
        with store:
            # A wrong option should stop the start, and not fail every call.
            MemoryTools(store, k=args.k, budget=args.budget)
            store.gate(agent=args.agent)
            if sys.stdin.isatty():
                tell("This waits for an MCP client on standard input; docs/mcp.md shows how to set one up.")
            try:
                build_server(store, agent=args.agent, k=args.k, budget=args.budget).run()
            finally:
                # The SDK diverts stray output only while it serves, and a buffer may hold some until the exit.
                give_up_stdout()

    return run
