"""From an event's bytes to the reply. An agent lets a call through on most failures, so every failure here blocks."""

import gc
import json
import os
import sys
import threading
from argparse import Namespace
from pathlib import Path

from heedful.cli.commands import COMMANDS
from heedful.cli.hook import client, options
from heedful.cli.output import inert
from heedful.cli.streams import stdout_to_stderr
from heedful.core.errors import HeedfulError
from heedful.integrations.coding_agents.agents import AGENTS, sender
from heedful.integrations.coding_agents.agents.base import Json, bad_event
from heedful.integrations.coding_agents.project import Project, find_root, project_at, recorded, records_folder


def reply(arguments: list[str], data: bytes) -> client.Reply:
    # No matrix here is large enough to pay for the threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        answer = _answer(options.parser().parse_args(arguments), _event(data))
    except HeedfulError as error:
        return client.stopped(f"it could not be checked. {inert(str(error)).removesuffix('.')}")
    except BaseException as error:
        return client.stopped(f"the hook failed ({type(error).__name__}). Try `heedful hook --install`")
    return 0, "" if answer is None else f"{json.dumps(answer)}\n", ""


def reply_once(arguments: list[str], data: bytes, seconds: int, *, spent: float) -> client.Reply:
    """In a process that is about to end, and so need not collect garbage."""
    timer = threading.Timer(seconds - spent, _give_up, [seconds])
    timer.start()
    gc.disable()
    try:
        with stdout_to_stderr():
            return reply(arguments, data)
    finally:
        timer.cancel()
        gc.freeze()
        gc.enable()


def _give_up(seconds: int) -> None:
    status, _, message = client.too_late(seconds)
    print(message, end="", file=sys.stderr, flush=True)
    os._exit(status)


def _event(data: bytes) -> Json:
    try:
        raw = json.loads(data)
    except (ValueError, RecursionError):
        raw = None
    if not (isinstance(raw, dict) and isinstance(raw.get("hook_event_name"), str)):
        raise bad_event()
    return raw


def _answer(args: Namespace, raw: Json) -> Json | None:
    from heedful.integrations.coding_agents.answering import Hook
    from heedful.integrations.coding_agents.protection import Protection

    agent = sender(raw, args.sender)
    # To block an event such as Stop would keep the agent going for ever.
    if (event := agent.read(raw)) is None:
        return agent.write(raw, None)
    folder, conversation = agent.folder(raw), agent.conversation(raw)
    if not isinstance(folder, str | None) or not isinstance(conversation, str | None):
        raise bad_event()
    cwd = Path(os.path.realpath(folder or Path.cwd()))
    project = options.with_options(project_at(options.named_folder(args) or find_root(cwd)), args)
    if args.sender not in (None, agent.name) and agent.name in (recorded(project.folder) or project).agents:
        return agent.write(raw, None)  # Its own hook answers, and one approval must not be asked for twice.
    rules = [project.folder / name for name in (".mcp.json", ".claude/rules", ".cursor/rules")]
    protection = Protection(_store_files(project), _settings(project), rules, COMMANDS)
    # A store that has gone must not pass for one with no rules.
    with options.open_store(project, args, create=False) as store:
        hook = Hook(store, project, protection, agent, args.agent or agent.name, args.k, args.budget)
        return agent.write(raw, hook.answer(event, conversation or None, cwd))


def _store_files(project: Project) -> list[Path]:
    file = project.store_file
    return [Path(f"{file}{ending}") for ending in ("", "-wal", "-shm", "-journal")] if file else []


def _settings(project: Project) -> list[Path]:
    agents = (path for agent in AGENTS.values() for path in agent.controls(project.folder))
    own = (Path(client.PACKAGE), Path(client.folder()), records_folder())
    return [*agents, *own, *filter(None, (project.config, project.rules_file))]
