"""`hook --install`, `--uninstall` and `--settings`."""

import os
import re
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path

from heedful import models
from heedful.cli.hook import client, options
from heedful.cli.output import print_json, say, tell
from heedful.cli.rules import show_rules
from heedful.core.errors import InputError
from heedful.integrations.coding_agents.agents import AGENTS
from heedful.integrations.coding_agents.agents.base import Agent, Json
from heedful.integrations.coding_agents.following import follow
from heedful.integrations.coding_agents.installing import SettingsFile, read_settings
from heedful.integrations.coding_agents.project import (
    Project,
    installed_project,
    project_at,
    record,
    recorded,
    repository_of,
)
from heedful.integrations.memory_tools import MemoryTools

# The agent waits longer than the hook, so that the hook is the one to say why a call stops.
_GRACE_SECONDS = 10


def run(args: Namespace) -> int:
    before = _as_installed(args)
    if args.install is not None:
        _install(before, args)
    elif args.uninstall is not None:
        _uninstall(before, args)
    elif args.settings is not None:
        _print_settings(before, args)
    else:
        raise InputError("This reads an event from a coding agent. `heedful hook --install` sets that up.")
    return 0


def _as_installed(args: Namespace) -> Project:
    here = Path.cwd()
    if folder := options.named_folder(args) or (here if args.settings is not None else None):
        return recorded(folder) or project_at(folder)
    return installed_project(here) or project_at(repository_of(here) or here)


def _install(before: Project, args: Namespace) -> None:
    project = _project(before, args)
    names = args.install or _named(args) or [*before.agents] or _in_use(project.folder)
    # Agents share a project's rules, so all must look for them in the same place.
    names = [*names, *before.agents] if project != before else names
    files = {AGENTS[name]: _settings_file(AGENTS[name], project, args) for name in dict.fromkeys(names)}
    _take_up(project, [agent.name for agent in files], args)
    say()
    for agent, file in files.items():
        file.install(_settings(agent, project, args))
        say((f"{agent.title} is guarded", "bold"), f" by {file.path}. {agent.to_finish}")
        if file.content.get("disableAllHooks") is True:
            say(("That file sets disableAllHooks, so no hook runs until you take that out.", "bold red"))
    say("These settings hold paths of this machine, so keep them out of version control.")
    if args.observe:
        say("It only observes: rules stop nothing. To enforce them, install again without --observe.")
    else:
        say("To see what rules would stop before they stop anything: heedful hook --install --observe")
    say(f"What was decided: heedful log {project.where}")


def _uninstall(project: Project, args: Namespace) -> None:
    names = args.uninstall or _named(args) or project.agents or [*AGENTS]
    paths = [project.folder / AGENTS[name].settings_name for name in names]
    # It may have been merged by hand into the file that a team shares.
    paths += [project.folder / ".claude/settings.json"] if "claude-code" in names else []
    holding = [file for path in paths if (file := read_settings(path, [])).has_hook]
    for file in holding:
        file.uninstall()
        say(f"Took the hook out of {file.path}.")
    record(replace(project, agents=tuple(name for name in project.agents if name not in names)))
    with suppress(OSError):
        Path(client.address()).unlink()  # Which ends the resident.
    say(f"Rules and the trail are kept ({project.where})." if holding else f"No hook is installed in {project.folder}.")


def _print_settings(before: Project, args: Namespace) -> None:
    project, agent = _project(before, args), AGENTS[args.settings or next(iter([*_named(args), *AGENTS]))]
    with redirect_stdout(sys.stderr):
        _take_up(project, [agent.name], args)
    tell(f"To change a rule's level: heedful relabel ID --level block {project.where}")
    tell(f"Merge what follows into {agent.settings_name}, or let `heedful hook --install` do it.")
    print_json(_settings(agent, project, args))


def _named(args: Namespace) -> list[str]:
    return [name for name in (args.sender or args.agent,) if name in AGENTS]


def _in_use(root: Path) -> list[str]:
    found = [name for name, agent in AGENTS.items() if any((root / sign).exists() for sign in agent.signs)]
    return found or ["claude-code"]


def _project(before: Project, args: Namespace) -> Project:
    project = options.with_options(before, args)
    if missing := [one for one in (project.folder, *project.rule_files) if not one.exists()]:
        raise InputError(f"{missing[0]} does not exist. Check the path.")
    if args.store == ":memory:" or re.search(r"://[^/@]*:[^@]*@|password=", args.store or ""):
        raise InputError("--store must be a file, or a URL with no password. Put one with a password in HEEDFUL_STORE.")
    # An agent may give its hooks another environment.
    return replace(project, store=str(project.store_file) if project.store_file else project.store)


def _take_up(project: Project, agents: Sequence[str], args: Namespace) -> None:
    """Read the project's rules, and show them."""
    project = replace(project, agents=tuple(dict.fromkeys([*project.agents, *agents])))
    with options.open_store(project, args, create=True) as store:
        # A wrong option should fail here, and not on every call.
        MemoryTools(store, k=args.k, budget=args.budget)
        store.gate(agent=args.agent)
        models.load().fetch()  # A download would outlast an event's deadline.
        follow(store, project)
        show_rules(store)
    record(project)


def _settings_file(agent: Agent, project: Project, args: Namespace) -> SettingsFile:
    return read_settings(project.folder / agent.settings_name, [*_settings(agent, project, args)["hooks"]])


def _settings(agent: Agent, project: Project, args: Namespace) -> Json:
    given = {
        "--for": agent.name,
        "--store": project.store,
        "--namespace": project.namespace,
        "--project": project.folder,
        "--config": project.config,
        "--rules-file": project.rules_file,
        "--embedder": project.embedder,
        "--clearance": ",".join(args.clearance or ()) or None,
    }
    for name, default in options.DEFAULTS.items():
        given["-k" if name == "k" else f"--{name}"] = None if getattr(args, name) == default else getattr(args, name)
    pairs = [*given.items(), *(("--rules", file) for file in project.rule_files)]
    # Without -P, a module that the agent wrote in the working folder would be imported in place of ours.
    command = [sys.executable, "-P", "-m", "heedful", "hook", *["--observe"] * bool(args.observe)]
    command += (str(word) for pair in pairs if pair[1] is not None for word in pair)
    return agent.settings(command, args.deadline + _GRACE_SECONDS, windows=os.name == "nt")
