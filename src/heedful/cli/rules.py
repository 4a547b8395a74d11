"""`heedful rules`: how each rule is held, and the commands that make one exact and try it out."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import option

import heedful
from heedful.cli.options import (
    Location,
    config_option,
    flag,
    json_object,
    one_of,
    repeated,
    rule_options,
    store_options,
)
from heedful.cli.output import counted, print_json, say, tell, verdict
from heedful.cli.parsing import argument, command
from heedful.core.errors import InputError
from heedful.core.rules import Held, Rule, Trigger, TriggerKind, TriggerStatus

if TYPE_CHECKING:
    from heedful.store import Store

_FAILED = 1
_CALLS_SHOWN = 5
_LONGEST_SHOWN = 300
_LINE = 90
_OPTIONS = {
    "add": ("when", "patterns", "level"),
    "exempt": ("when", "patterns"),
    "draft": ("tools", "facts", "llm", "reply"),
    "accept": ("as_advice",),
    "replay": ("check",),
}
_HOW = {
    Held.EXACT: ("exact", "bold green"),
    Held.PARTLY_EXACT: ("exact in part, and the rest guessed", "green"),
    Held.GUESSED: ("guessed", "bold yellow"),
    Held.ADVICE: ("advice only, not enforced", "dim"),
}


@dataclass(frozen=True, slots=True)
class _Asked:
    store: "Store"
    words: Sequence[str]
    options: dict[str, Any]
    as_json: bool
    has_file: bool

    def one(self, what: str) -> str:
        if len(self.words) != 1:
            raise InputError(f"Name one {what}. `heedful rules --help` shows how.")
        return self.words[0]


@command
@argument(
    "action",
    "FILE... shows a file's rules and stores nothing. Or: add RULE, exempt RULE, remove ID, draft [RULE...], "
    "accept [ID...], test, replay LOG",
    nargs=-1,
)
@repeated("--from", "files", metavar="FILE", help="take the rules from this file of prose, in place of a store")
@option("--when", metavar="CEL", help="add, exempt: the condition")
@repeated("--tool", "patterns", metavar="PATTERN", help="add, exempt: such as 'cancel_*' (default: any)")
@option("--level", type=one_of(("warn", "verify_first", "block")), help="add: what it demands (default: the rule's)")
@option("--tools", metavar="FILE", help="draft: the tools' schemas, as MCP or OpenAI lists them")
@option("--facts", type=json_object, metavar="JSON", help="draft: a sample of the facts that the host passes")
@option("--llm", metavar="NAME", help="draft: such as ollama:MODEL (default: print a prompt for a coding agent)")
@option("--reply", metavar="FILE", help="draft: the coding agent's answer to that prompt")
@flag("--as-advice", help="accept: that this rule stops no call which cannot show its breach")
@flag("--check", help="replay: exit with status 1 if a call would be stopped")
@rule_options
@config_option
@store_options()
def rules(
    location: Location,
    as_json: bool,
    action: tuple[str, ...],
    files: list[str] | None,
    config: str | None,
    rule_settings: dict[str, Any],
    **options: Any,
) -> int | None:
    """In a project's folder, with no --store or --namespace, these are the rules of its AGENTS.md or CLAUDE.md."""
    name, words = (action[0], action[1:]) if action and action[0] in _ACTIONS else ("list", ())
    files = [*(files or ()), *(action if action[:1] != (name,) else words if name == "list" else ())]
    if missing := next((file for file in files if not Path(file).exists()), None):
        raise InputError(f"There is no file or action {missing[:80]!r}. Name a file, or one of: {', '.join(_ACTIONS)}.")
    stores = name in ("add", "exempt", "remove", "accept") or (name == "draft" and (options["llm"] or options["reply"]))
    if files and stores:
        raise InputError(
            f"--from stores nothing, so this would be lost. Run `heedful import {files[0]}`, and leave it out."
        )
    _check_all_is_used(name, words, options)
    settings = rule_settings | ({"config": config} if config else {})
    with _opened(location, files, settings) as (store, has_file):
        return _ACTIONS[name](_Asked(store, words, options, as_json, has_file))


def _check_all_is_used(name: str, words: Sequence[str], options: dict[str, Any]) -> None:
    """To pass over `--tools`, given for `--tool`, would make an exemption hold for every tool."""
    if name == "test" and words:
        raise InputError(
            "`rules test` takes no name. Give the prose as --from FILE, and the YAML as --rules-file FILE."
        )
    taken = _OPTIONS.get(name, ())
    for given in (one for one, value in options.items() if value and one not in taken):
        own = f"Its own are {', '.join(map(_flag, taken))}." if taken else "Leave it out."
        raise InputError(f"`rules {name}` does not take {_flag(given)}. {own} Nothing was changed.")


def _flag(option: str) -> str:
    return "--tool" if option == "patterns" else f"--{option.replace('_', '-')}"


@contextmanager
def _opened(location: Location, files: Sequence[str], settings: dict[str, Any]) -> Iterator[tuple["Store", bool]]:
    """The store, and whether it has a rules file."""
    from heedful.integrations.coding_agents import following
    from heedful.integrations.coding_agents.project import find_project

    has_file = "rules_file" in settings
    if files:
        from heedful import formats

        with heedful.open(":memory:", embedder="minilm", **settings) as store:
            store.import_records(formats.read(files, format="markdown"), ignore_owners=True)
            yield store, has_file
    elif location.store is None and location.namespace is None and (project := find_project(Path.cwd())).has_rules:
        # A file that was cut to nothing must not become a new store, which the hook would then trust.
        is_there = project.store_file is not None and project.store_file.exists()
        with project.open(create=not is_there, **settings) as store:
            following.follow(store, project)
            tell(f"The project in {project.folder} ({project.where}).")
            yield store, has_file or project.rules_file is not None
    else:
        with location.open(**settings) as store:
            yield store, has_file


def show_rules(store: "Store") -> None:
    found = store.rules()
    for rule in sorted(found, key=lambda rule: rule.note.level != "warn" or bool(rule.triggers)):
        _show_rule(rule)
    orphans = [one for one in store.triggers() if one.status is TriggerStatus.ORPHANED]
    for one in orphans:
        say(("orphaned", "bold red"), f"  rule {one.rule_id} is no longer in force: `heedful rules remove {one.id}`")
        _show_trigger(one)
    counts = Counter(rule.held for rule in found)
    totals = ", ".join(
        f"{counts[held]:,} {words.partition(',')[0]}" for held, (words, _) in _HOW.items() if counts[held]
    )
    say(f"{counted(len(found), 'rule')}: {totals}." if found else "No rules. Name a file, or `heedful import` one.")


def _show_rule(rule: Rule) -> None:
    note = rule.note
    if note.level == "warn" and not rule.triggers:
        # Most of a real file is about style, and must not drown the rules that stop something.
        say(("advice only", "dim"), (f"  {note.id}  {_short(note.text, _LINE)}", "dim"))
        return
    source = f"  {_near(rule.source)}" if rule.source else ""
    say(_HOW[rule.held], "  ", verdict(note.level or "by its triggers"), (f"  {note.id}{source}", "dim"))
    say(f"  {_short(note.text)}")
    for description in rule.derived:
        say(("    stops ", "cyan"), f"a call that {_short(description)}")
    for trigger in rule.triggers:
        _show_trigger(trigger)
    for notice in rule.notices:
        say((f"    ! {notice}", "yellow"))
    say("")


def _show_trigger(one: Trigger) -> None:
    verb = "exempts" if one.kind is TriggerKind.EXEMPTION else "warns of" if one.level == "warn" else "stops"
    calls = f"calls to {' or '.join(one.tools)}" if one.tools else "any call"
    when = f" when {' '.join(one.when.split())}" if one.when else ""
    marks = [one.id, *filter(None, [one.level]), *([] if one.status is TriggerStatus.ACTIVE else [one.status])]
    say((f"    {verb} ", "cyan"), f"{calls}{when}", (f"  ({', '.join(marks)})", "dim"))


def _short(text: str, most: int = _LONGEST_SHOWN) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[:most]}…"


def _near(source: str) -> str:
    return str(Path(source).relative_to(Path.cwd())) if Path(source).is_relative_to(Path.cwd()) else source


def _list(asked: _Asked) -> None:
    if asked.as_json:
        orphans = [one for one in asked.store.triggers() if one.status is TriggerStatus.ORPHANED]
        print_json({"rules": asked.store.rules(), "orphans": orphans})
    else:
        show_rules(asked.store)


def _report(asked: _Asked, triggers: Sequence[Trigger], summary: str) -> None:
    if asked.as_json:
        print_json(triggers)
        return
    say(summary)
    for one in triggers:
        _show_trigger(one)


def _add(asked: _Asked) -> None:
    given = asked.options
    added = asked.store.add_trigger(
        asked.one("rule's id"), given["when"], tools=given["patterns"], level=given["level"]
    )
    _report(asked, [added], f"Rule {added.rule_id} is now decided by its triggers.")


def _exempt(asked: _Asked) -> None:
    added = asked.store.exempt(asked.one("rule's id"), asked.options["when"], tools=asked.options["patterns"])
    _report(asked, [added], f"Rule {added.rule_id} has a new exemption.")


def _remove(asked: _Asked) -> None:
    removed = asked.store.remove_trigger(asked.one("trigger or exemption"))
    _report(asked, [removed], f"Removed from rule {removed.rule_id}:")


def _accept(asked: _Asked) -> None:
    store, as_advice = asked.store, asked.options["as_advice"]
    if not asked.words and (as_advice or not asked.has_file):
        raise InputError("Name what to accept: a rule's or a trigger's id, or --rules-file FILE.")
    accepted = [one for id in asked.words for one in store.accept(id, as_advice=as_advice)]
    accepted += [] if asked.words else store.accept_rules_file()
    _report(asked, accepted, "Accepted as advice." if as_advice else f"Accepted {len(accepted):,}.")


def _draft(asked: _Asked) -> int:
    drafted = asked.store.draft_triggers(asked.words, **{name: asked.options[name] for name in _OPTIONS["draft"]})
    if asked.as_json:
        print_json(drafted)
    elif drafted.prompt:
        say(drafted.prompt)
        tell("\nGive that to a coding agent. Then run this command again with --reply FILE, which holds its answer.")
    else:
        for refusal in drafted.refused:
            say(("refused", "bold red"), f"  {refusal}")
        for rule in asked.store.rules():
            if any(one.rule_id == rule.note.id for one in drafted.drafts):
                _show_rule(rule)
        say(f"{counted(len(drafted.drafts), 'trigger')} drafted. Read each before you accept it.")
    return _FAILED if drafted.refused and not drafted.drafts else 0


def _test(asked: _Asked) -> int:
    tested = asked.store.test_rules()
    if asked.as_json:
        print_json(tested)
    else:
        for failure in tested.failures:
            say(("failed", "bold red"), f"  {failure}")
        say(f"{counted(tested.examples, 'example')}, {counted(len(tested.failures), 'failure')}.")
    return _FAILED if tested.failures else 0


def _replay(asked: _Asked) -> int:
    replayed = asked.store.replay(asked.one("log of calls"))
    if asked.as_json:
        print_json(replayed)
    else:
        for rule in replayed.rules:
            say((f"{len(rule.calls):,} stopped", "bold"), f"  {_short(rule.text)}", (f"  {rule.rule_id}", "dim"))
            for call in rule.calls[:_CALLS_SHOWN]:
                why = call.reason.message.removeprefix(f"Rule {rule.rule_id} ")
                say(
                    "    ",
                    verdict(call.verdict),
                    f"  {_short(call.place)}, {_short(call.tool)}",
                    (f": it {why}", "dim"),
                )
            if len(rule.calls) > _CALLS_SHOWN:
                say(f"    and {len(rule.calls) - _CALLS_SHOWN:,} more, which --json lists")
        for notice in replayed.notices:
            say((f"! {notice}", "yellow"))
        say(f"{replayed.stopped:,} of {counted(replayed.calls, 'call')} would be stopped. Nothing was recorded.")
    return _FAILED if asked.options["check"] and replayed.stopped else 0


_ACTIONS: dict[str, Callable[[_Asked], int | None]] = {
    "list": _list,
    "add": _add,
    "exempt": _exempt,
    "remove": _remove,
    "draft": _draft,
    "accept": _accept,
    "test": _test,
    "replay": _replay,
}
