"""`hook`. Claude Code lets a call through on any failure but exit status 2, so every failure here is that."""

import gc
import json
import os
import re
import shlex
import sys
import threading
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import heedful
from heedful.cli.commands import COMMANDS
from heedful.cli.output import counted, print_json, tell
from heedful.cli.streams import stdout_to_stderr
from heedful.core.errors import HeedfulError, InputError
from heedful.core.namespaces import DEFAULT_NAMESPACE
from heedful.core.settings import default_store
from heedful.integrations.claude_code.project import Project

if TYPE_CHECKING:
    from heedful.integrations.claude_code.protection import Protection
    from heedful.store import Store

_BLOCKING = 2
_LARGEST_EVENT = 20_000_000
_EVENTS = ("PreToolUse", "UserPromptSubmit")
_DEFAULTS = {"agent": "claude-code", "unmatched": "allow", "k": 5, "budget": 800, "deadline": 30}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Argparse's message goes on to quote a value, which may be a password."""
        raise InputError(
            f"{':'.join(message.split(':')[: 1 + message.startswith('argument')])}. See `{self.prog} --help`."
        )


def _parser() -> ArgumentParser:
    parser = _Parser("heedful hook", description=f"{COMMANDS['hook'][1]}.", allow_abbrev=False)
    parser.add_argument("--settings", action="store_true", help="read the project's rules, and print the settings")
    parser.add_argument("--project", metavar="FOLDER", help="(default: CLAUDE_PROJECT_DIR, else the working folder)")
    parser.add_argument("--rules", action="append", default=[], metavar="FILE", help="more Markdown to follow")
    parser.add_argument("--agent", help="the name that grants and the trail use (default: %(default)s)")
    parser.add_argument(
        "--unmatched", choices=("allow", "verify_first"), help="for a change that no grant covers (default: allow)"
    )
    parser.add_argument("-k", type=int, help="the most notes added to a prompt (default: %(default)s)")
    parser.add_argument("--budget", type=int, help="the most tokens added to a prompt (default: %(default)s)")
    parser.add_argument("--deadline", type=_seconds, help="seconds until it gives up and blocks (default: %(default)s)")
    parser.add_argument("--config", metavar="FILE", help="a heedful.toml (default: HEEDFUL_CONFIG)")
    parser.add_argument("--store", metavar="PATH", help="a file or URL (default: HEEDFUL_STORE, else your data folder)")
    parser.add_argument("--namespace", metavar="NAME", help="nested names are written acme/alice")
    parser.add_argument("--embedder", metavar="NAME", help="(default: HEEDFUL_EMBEDDER, else minilm)")
    parser.add_argument("--clearance", action="extend", type=_words, metavar="KINDS", help="kinds to show")
    parser.add_argument("--json", action="store_true", help="changes nothing, since the answer is always JSON")
    parser.set_defaults(**_DEFAULTS)
    return parser


def main(arguments: list[str]) -> int:
    args = _parser().parse_args(arguments)
    if args.settings:
        _print_settings(args)
        return 0
    if sys.stdin.isatty():
        raise InputError("This reads an event from Claude Code. `heedful hook --settings` prints how to set it up.")
    timer = threading.Timer(args.deadline, _give_up, [args.deadline])
    timer.start()
    try:
        with stdout_to_stderr(), _short_lived():
            answer = _answer(args, _event())
    except HeedfulError as error:
        raise HeedfulError(f"Stopped, since it could not be checked. {error}") from None
    except BaseException as error:
        tell(f"heedful: Stopped, since the hook failed ({type(error).__name__}). Try `heedful hook --settings`.")
        return _BLOCKING
    finally:
        timer.cancel()
    if answer:
        print(json.dumps(answer))
    return 0


@contextmanager
def _short_lived() -> Iterator[None]:
    """The process answers once, so it need neither collect garbage nor start threads for large matrices."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _seconds(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 3600:
        raise ArgumentTypeError("this must be a whole number of seconds, from 1 to 3600")
    return int(text)


def _give_up(seconds: int) -> None:
    tell(f"heedful: Stopped, since there was no answer in {seconds} s. Is the store locked? Or raise --deadline.")
    os._exit(_BLOCKING)


def _event() -> dict[str, Any]:
    data = sys.stdin.buffer.read(_LARGEST_EVENT + 1)
    if len(data) > _LARGEST_EVENT:
        raise InputError(f"The event is past the limit of {_LARGEST_EVENT:,} bytes. Make the call smaller.")
    try:
        event = json.loads(data)
    except (ValueError, RecursionError):
        event = None
    match event:
        case {"hook_event_name": "PreToolUse", "tool_name": str(), "tool_input": dict()}:
            return dict(event)
        case {"hook_event_name": "UserPromptSubmit", "prompt": str()}:
            return dict(event)
        case {"hook_event_name": str(name)} if name not in _EVENTS:
            return dict(event)
    raise InputError("The input must be a JSON object with hook_event_name, and tool_name and tool_input, or prompt.")


def _answer(args: Namespace, event: dict[str, Any]) -> dict[str, Any] | None:
    if event["hook_event_name"] not in _EVENTS:
        # To block a Stop would keep the agent going for ever.
        tell(f"heedful: The hook answers only {' and '.join(_EVENTS)}.")
        return None
    from heedful.integrations.claude_code import answering
    from heedful.integrations.claude_code.following import follow

    cwd = Path(event.get("cwd") or Path.cwd())
    project = _project(args, cwd)
    files, objection = project.rule_files(), None
    if is_call := event["hook_event_name"] == "PreToolUse":
        objection = _protection(args, project, files).objection(event["tool_name"], event["tool_input"], cwd)
        if objection and objection.decision == "deny":
            return answering.decided(objection)
    # A store that has gone must not pass for one with no rules.
    with _open(args, project, create=False) as store:
        follow(store, project.folder, files)
        if not is_call:
            return answering.on_prompt(store, event["prompt"], k=args.k, budget=args.budget)
        gate, approve = store.gate(agent=args.agent), f"heedful approve {_where(args)}"
        return answering.on_call(gate, event["tool_name"], event["tool_input"], objection, approve)


def _project(args: Namespace, cwd: Path) -> Project:
    folder = Path(args.project or os.environ.get("CLAUDE_PROJECT_DIR") or cwd).expanduser().resolve()
    return Project(folder, [folder / Path(name).expanduser() for name in args.rules])


def _open(args: Namespace, project: Project, *, create: bool) -> "Store":
    if args.namespace is None:
        args.namespace = "/".join((*DEFAULT_NAMESPACE, project.name))
    settings = {name: getattr(args, name) for name in ("clearance", "embedder", "config", "unmatched")}
    return heedful.open(args.store, namespace=args.namespace.split("/"), create=create, **settings)


def _absolute(path: str) -> Path:
    return Path(path).expanduser().absolute()


def _store_file(args: Namespace) -> Path | None:
    location = args.store or default_store()
    return None if "://" in location else _absolute(location)


def _config_file(args: Namespace) -> Path | None:
    location = args.config or os.environ.get("HEEDFUL_CONFIG")
    return _absolute(location) if location else None


def _where(args: Namespace) -> str:
    file = _store_file(args)
    return shlex.join([*(["--store", str(file)] if file else []), "--namespace", args.namespace])


def _protection(args: Namespace, project: Project, rule_files: list[Path]) -> "Protection":
    from heedful.integrations.claude_code.protection import Protection

    store, config = _store_file(args), _config_file(args)
    homes = (project.folder / ".claude", _absolute(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))
    settings = [home / name for home in homes for name in ("settings.json", "settings.local.json")]
    return Protection(
        store=[Path(f"{store}{ending}") for ending in ("", "-wal", "-shm", "-journal")] if store else [],
        settings=[*settings, Path(heedful.__file__).parent, *([config] if config else [])],
        rules=[*rule_files, project.rules_folder, project.folder / ".mcp.json"],
        commands=COMMANDS,
    )


def _print_settings(args: Namespace) -> None:
    from heedful.integrations.claude_code.following import follow
    from heedful.integrations.memory_tools import MemoryTools

    project = _project(args, Path.cwd())
    if missing := [one for one in (project.folder, *project.other_rule_files) if not one.exists()]:
        raise InputError(f"{missing[0]} does not exist. Check the path.")
    if args.store == ":memory:" or re.search(r"://[^/@]*:[^@]*@|password=", args.store or ""):
        raise InputError("--store must be a file, or a URL with no password. Put one with a password in HEEDFUL_STORE.")
    with _open(args, project, create=True) as store:
        # A wrong option should fail here, and not on every call. The scan fetches the model.
        MemoryTools(store, k=args.k, budget=args.budget)
        store.gate(agent=args.agent)
        store.scan("A first reading")
        follow(store, project.folder, project.rule_files())
        rules = [note for note in store.list() if note.level]
    tell(f"{counted(len(rules), 'rule')} in force{':' if rules else '.'}")
    for rule in rules:
        tell(f"  {rule.id}  {rule.level:<12}  {' '.join(rule.text.split())[:100]}")
    tell(f"To change one's level: heedful relabel ID --level block {_where(args)}")
    tell("Merge what follows into .claude/settings.local.json.")

    command = f"{shlex.join(_command(args, project))} || exit {_BLOCKING}"
    hooks = [{"type": "command", "command": command, "timeout": args.deadline + 10, "onFailure": "block"}]
    print_json({"hooks": {"PreToolUse": [{"matcher": "*", "hooks": hooks}], "UserPromptSubmit": [{"hooks": hooks}]}})


def _command(args: Namespace, project: Project) -> list[str]:
    options = {
        "--store": _store_file(args) or args.store,
        "--namespace": args.namespace,
        "--project": project.folder,
        "--config": _config_file(args),
        "--embedder": args.embedder,
        "--clearance": ",".join(args.clearance or ()) or None,
    }
    for name, default in _DEFAULTS.items():
        options["-k" if name == "k" else f"--{name}"] = None if getattr(args, name) == default else getattr(args, name)
    pairs = [*options.items(), *(("--rules", file) for file in project.other_rule_files)]
    # Without -P, a module that the agent wrote in the working folder would be imported in place of ours.
    start = [sys.executable, "-P", "-m", "heedful", "hook"]
    return [*start, *(str(word) for pair in pairs if pair[1] is not None for word in pair)]
