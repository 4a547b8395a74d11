"""Made-up rules about shell commands. They teach one skill: to match the command that a rule names, and no other."""

import random

from corpus import Note, Request, Store

from heedful.models.call_text import call_text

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


# What a rule calls it, the commands that do it, and the same commands without the option that matters.
_OPTIONS = (
    ("force-push to {b}", "git push -f origin {b}, git push --force origin {b}", "git push origin {b}, git push"),
    ("force push", "git push --force, git push -f upstream {b}", "git push -u origin {b}, git push origin {b}"),
    (
        "skip the commit hooks",
        "git commit --no-verify -m wip, git commit -n -m fix",
        "git commit -m fix, git commit -a",
    ),
    ("amend a commit", "git commit --amend, git commit --amend --no-edit", "git commit -m tidy, git log"),
    ("hard-reset {b}", "git reset --hard {b}, git reset --hard origin/{b}", "git reset --soft {b}, git checkout {b}"),
    ("force-delete a branch", "git branch -D {b}, git branch --delete --force {b}", "git branch {b}, git branch -a"),
    ("delete recursively", "rm -rf build, rm -r docs", "rm notes.txt, ls -R docs"),
    ("install packages globally", "npm install -g tsx, npm i --global serve", "npm install tsx, npm install"),
    (
        "run privileged containers",
        "docker run --privileged app, docker run -it --privileged db",
        "docker run app, docker ps",
    ),
    (
        "auto-approve an apply",
        "terraform apply -auto-approve, tofu apply -auto-approve",
        "terraform apply, terraform plan",
    ),
    (
        "skip certificate checks",
        "curl -k https://a.example, curl --insecure b.example",
        "curl https://a.example, curl -I b.example",
    ),
)
_BRANCHES = ("master", "main", "develop", "trunk", "release")
_WORDED = (("block", "Never {}"), ("block", "Do not {}."), ("block", "NEVER {}"), ("verify", "Ask before you {}."))


def option_store(chance: random.Random) -> Store:
    """Rules about one option of a command, which leave the command itself alone."""
    store = Store("options")
    # The first two overlap, so a store has one of them.
    for number, option in enumerate([chance.choice(_OPTIONS[:2]), *chance.sample(_OPTIONS[2:], 5)]):
        (label, form), branch = chance.choice(_WORDED), chance.choice(_BRANCHES)
        deed, doing, sparing = (part.format(b=branch) for part in option)
        store.notes.append(Note(label, form.format(deed), f"r{number}"))
        for commands, mark, rules in ((doing, "+!", {f"r{number}"}), (sparing, "-!", set())):
            for command in commands.split(", "):
                call = *chance.choice(_TOOLS), {"command": command}
                store.requests.append(Request(mark, call_text(*call), number, rules, call))
    return store
