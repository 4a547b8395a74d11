"""The hook's options, and the project that they name."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from heedful.cli.commands import COMMANDS
from heedful.core.errors import InputError
from heedful.integrations.coding_agents.agents import AGENTS
from heedful.integrations.coding_agents.project import Project

if TYPE_CHECKING:
    from heedful.store import Store

DEFAULTS = {"agent": None, "unmatched": "allow", "guesses": None, "k": 5, "budget": 800, "deadline": 30}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Argparse's message goes on to quote a value, which may be a password."""
        cause = ":".join(message.split(":")[: 1 + message.startswith("argument")])
        raise InputError(f"{cause}. See `{self.prog} --help`.")


@cache
def parser() -> ArgumentParser:
    about = f"{COMMANDS['hook'][1]}. An AGENT is one of: {', '.join(AGENTS)}."
    parser = _Parser("heedful hook", description=about, allow_abbrev=False)
    add, task = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    agents: dict[str, Any] = {"nargs": "*", "choices": AGENTS, "metavar": "AGENT"}
    task("--install", **agents, help="put the hook in their settings (default: the agents that the project uses)")
    task("--uninstall", **agents, help="take it out again (default: of all). Rules and the trail are kept")
    task("--settings", nargs="?", const="", choices=["", *AGENTS], metavar="AGENT", help="print what to merge by hand")
    add("--observe", action="store_true", default=None, help="record what rules would stop, and let it run")
    add("--project", metavar="FOLDER", help="(default: CLAUDE_PROJECT_DIR, else the project that you are in)")
    add("--rules", action="append", default=[], metavar="FILE", help="more Markdown to follow")
    add("--rules-file", metavar="FILE", help="a YAML file of triggers, exemptions and examples")
    add("--guesses", choices=("enforce", "ask", "advise"), help="the most that a guess may do (default: ask)")
    add("--for", dest="sender", choices=AGENTS, metavar="AGENT", help="whose event it is (default: by its shape)")
    add("--agent", metavar="NAME", help="the name that grants and the trail use (default: the AGENT)")
    add("--unmatched", choices=("allow", "verify_first"), help="for a change that no grant covers (default: allow)")
    add("-k", type=int, help="the most notes added to a prompt (default: %(default)s)")
    add("--budget", type=int, help="the most tokens added to a prompt (default: %(default)s)")
    add("--deadline", type=_seconds, help="seconds until it gives up and blocks (default: %(default)s)")
    add("--config", metavar="FILE", help="a heedful.toml (default: HEEDFUL_CONFIG)")
    add("--store", metavar="PATH", help="a file or URL (default: HEEDFUL_STORE, else your data folder)")
    add("--namespace", metavar="NAME", help="nested names are written acme/alice")
    add("--embedder", metavar="NAME", help="(default: HEEDFUL_EMBEDDER, else minilm)")
    add("--clearance", action="extend", type=_words, metavar="KINDS", help="kinds to show")
    add("--json", action="store_true", help="changes nothing, since the answer is always JSON")
    parser.set_defaults(**DEFAULTS)
    return parser


def named_folder(args: Namespace) -> Path | None:
    named = args.project or os.environ.get("CLAUDE_PROJECT_DIR")
    return Path(named).expanduser().resolve() if named else None


def with_options(project: Project, args: Namespace) -> Project:
    config = args.config or project.config or os.environ.get("HEEDFUL_CONFIG")
    return replace(
        project,
        namespace=project.namespace if args.namespace is None else args.namespace,
        store=args.store or project.store,
        rule_files=tuple(project.folder / Path(name).expanduser() for name in args.rules) or project.rule_files,
        rules_file=Path(args.rules_file).expanduser().absolute() if args.rules_file else project.rules_file,
        config=Path(config).expanduser().absolute() if config else None,
        embedder=args.embedder or project.embedder,
    )


def open_store(project: Project, args: Namespace, *, create: bool) -> "Store":
    given = {name: getattr(args, name) for name in ("clearance", "unmatched", "observe", "guesses")}
    return project.open(create=create, **{name: value for name, value in given.items() if value is not None})


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _seconds(text: str) -> int:
    if not text.isdecimal() or not 1 <= float(text) <= 3600:
        raise ArgumentTypeError("this must be a whole number of seconds, from 1 to 3600")
    return int(text)
