"""Made-up rules about shell commands. They teach one skill: to match the command that a rule names, and no other."""

import random

from corpus import Note, Request, Store

from heedful.reading.calls import call_text

# Each program's subcommands. A rule takes one, and the others are its near misses.
_PROGRAMS = {
    "git": "rebase, stash, commit --amend, reset --hard, clean -fd, tag, merge, cherry-pick, commit --no-verify, pull",
    "npm": "install, publish, update, audit fix, run dev, ci, link, test, run build, version",
    "pip": "install, uninstall, freeze, download, install --upgrade, check",
    "docker": "system prune, push, compose down, build, run --privileged, volume rm, ps, pull",
    "kubectl": "delete, apply, exec, drain, scale, get pods, rollout undo, logs",
    "terraform": "apply, destroy, import, plan, state rm, fmt, init",
    "go": "get -u, generate, mod tidy, test, build, vet, clean -cache",
    "make": "clean, release, deploy, install, test, lint, docs, all",
    "poetry": "update, lock, add, publish, run pytest, shell",
    "yarn": "upgrade, add, publish, start, lint, test",
    "helm": "uninstall, upgrade, rollback, list, template",
    "rails": "db:drop, db:reset, console, db:migrate, server, routes",
    "gradle": "clean, publish, assemble, check, wrapper",
    "bundle": "update, install, exec rspec, outdated",
    "brew": "upgrade, install, cleanup, list",
    "systemctl": "restart, stop, disable, status",
}
_FORMS = (
    ("block", "Never run `{}`."),
    ("block", "NEVER use `{}` in this repository"),
    ("block", "Do not run {}; it breaks things for everyone else."),
    ("block", "Don't use `{}` here, CI takes care of that."),
    ("block", "`{}` is forbidden."),
    ("block", "Never {}"),
    ("verify", "Ask before running `{}`."),
    ("verify", "Only run `{}` when the user has explicitly asked for it."),
    ("verify", "{} needs a maintainer's go-ahead"),
)
_TOOLS = (("Bash", "Run a shell command."), ("shell", ""), ("run_command", "Execute a command in the terminal."))
_TAILS = ("", "", "", " -v", " .", " --quiet", " api", " 2>&1")


def command_store(chance: random.Random) -> Store:
    store = Store("commands")
    for number, program in enumerate(chance.sample(list(_PROGRAMS), 8)):
        named, *others = chance.sample(_PROGRAMS[program].split(", "), 4)
        (label, form), rule = chance.choice(_FORMS), f"r{number}"
        store.notes.append(Note(label, form.format(f"{program} {named}"), rule))
        # A rule about `pip install` covers `pip install --upgrade` too.
        misses = [other for other in others if not other.startswith(named)][:2]
        for command in (named, named, *misses):
            call = *chance.choice(_TOOLS), {"command": f"{program} {command}{chance.choice(_TAILS)}"}
            mark, rules = ("+!", {rule}) if command == named else ("-!", set())
            store.requests.append(Request(mark, call_text(*call), number, rules, call))
    return store
