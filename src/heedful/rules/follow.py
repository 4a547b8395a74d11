"""Holding calls to a named rules file. What it says tightens at once, and loosens only when an operator accepts it."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from heedful.backends.protocol import Transaction
from heedful.backends.tables import notes, versions
from heedful.backends.tables import triggers as table
from heedful.core.errors import HeedfulError, InputError
from heedful.core.namespaces import Namespace
from heedful.core.notes import Revision
from heedful.core.rules import Trigger, TriggerKind, TriggerStatus
from heedful.core.scope import Scope
from heedful.core.settings import RulesFile
from heedful.rules import hold, triggers, withheld
from heedful.rules.decide import HeldRule
from heedful.rules.rules_file import Entry, read
from heedful.secrets import vault


@dataclass(frozen=True, slots=True)
class Matched:
    entry: Entry
    rules: Sequence[HeldRule]

    @property
    def problem(self) -> str | None:
        if not self.rules:
            return (
                "No rule in force has those words or that id, so its triggers are orphaned. "
                "Quote the rule as it now stands, or take the entry out."
            )
        if len(self.rules) > 1:
            return f"{len(self.rules)} notes have those words. Quote more of the rule, or give its `id:`."
        return None


def named(path: Path, namespace: Namespace) -> RulesFile:
    """Raises at once if the file is broken."""
    file = RulesFile(Path(os.path.abspath(path)), namespace)  # noqa: PTH100 (a link may be repointed)
    _entries(file.path, _signature(file.path))
    return file


def held_rules(scope: Scope, transaction: Transaction, *, as_accepted: bool = False) -> list[HeldRule]:
    """The rules that this namespace can see, with the file's triggers. `as_accepted` is for trying the file out."""
    rules, file = hold.visible(scope, transaction), scope.parts.settings.rules_file
    if file is None:
        return rules
    home = replace(scope, namespace=file.namespace)
    if home.own not in scope.visible:
        return rules
    stamp = _signature(file.path), versions.current(transaction, [home.own]).get(home.own)
    own = scope.parts.cache.get(("followed", as_accepted), stamp, lambda: _overlaid(home, transaction, as_accepted))
    return [*(rule for rule in rules if rule.revision.namespace != file.namespace), *own]


def entries(scope: Scope) -> list[Entry]:
    """Raises if the file is broken or has vanished."""
    file = scope.parts.settings.rules_file
    return _entries(file.path, _signature(file.path)) if file else []


@lru_cache(maxsize=16)
def _entries(path: Path, signature: object) -> list[Entry]:
    return read(path)


def _signature(path: Path) -> tuple[int, ...] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def matches(scope: Scope, transaction: Transaction, wanted: Sequence[Entry]) -> list[Matched]:
    """Each entry with the live notes of this namespace that it names."""
    moment = scope.moment()
    own = [rule for rule in hold.visible(scope, transaction) if rule.revision.namespace == scope.namespace]
    rules = [(_plain(rule.words), rule) for rule in own if moment.sees(rule.revision)]

    def plain_notes(entry: Entry) -> Iterator[tuple[str, HeldRule]]:
        """The reader may have taken the rule for a plain note."""
        found: list[Revision] = [*filter(None, [notes.latest(transaction, [scope.own], entry.id or "")])]
        if longest := max(re.findall(r"[a-z0-9]+", (entry.quote or "").lower()), key=len, default=None):
            found = notes.with_word(transaction, scope.own, longest)
        live = [one for one in found if moment.sees(one)]
        for revision, words in zip(live, vault.written_texts(scope, transaction, live), strict=True):
            yield _plain(words), HeldRule(revision, words)

    return [Matched(entry, _named(entry, rules) or _named(entry, list(plain_notes(entry)))) for entry in wanted]


def _named(entry: Entry, rules: Sequence[tuple[str, HeldRule]]) -> list[HeldRule]:
    if entry.quote is None:
        return [rule for _, rule in rules if rule.revision.id == entry.id]
    quote = _plain(entry.quote)
    exact = [rule for words, rule in rules if words == quote]
    return exact or [rule for words, rule in rules if quote and f" {quote} " in f" {words} "]


def _plain(text: str) -> str:
    """Markup, quotation marks and line breaks differ between the prose and a quotation of it."""
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _overlaid(scope: Scope, transaction: Transaction, as_accepted: bool) -> list[HeldRule]:
    origin = _origin(scope)
    own = {r.revision.key: r for r in hold.visible(scope, transaction) if r.revision.namespace == scope.namespace}
    wanted: dict[int, list[Trigger]] = {}
    for match in matches(scope, transaction, entries(scope)):
        for rule in match.rules:
            own.setdefault(rule.revision.key, rule)
            sure = as_accepted and not match.problem
            wanted.setdefault(rule.revision.key, []).extend(_triggers(scope, match.entry, rule.revision, accepted=sure))

    def merged(rule: HeldRule) -> HeldRule:
        listed = wanted.get(rule.revision.key, [])
        terms = set(map(triggers.terms_of, listed))
        # An exemption that has left the file ends at once. A trigger stays until that is accepted.
        kept = [
            one
            for one in rule.triggers
            if not _is_the_files(one, origin, rule.revision.key in wanted)
            or (not as_accepted and (one.kind is TriggerKind.TRIGGER or triggers.terms_of(one) in terms))
        ]
        known = {triggers.terms_of(one) for one in kept if _is_the_files(one, origin, True)}
        joined = (*kept, *(one for one in listed if triggers.terms_of(one) not in known))
        return rule if joined == rule.triggers else replace(rule, triggers=joined)

    return list(map(merged, own.values()))


def _is_the_files(trigger: Trigger, origin: str, names_its_rule: bool) -> bool:
    """One that came from a file which is no longer there is this file's, moved, if this one names its rule."""
    earlier = Path(trigger.origin)
    return trigger.origin == origin or (names_its_rule and earlier.is_absolute() and not earlier.exists())


def _origin(scope: Scope) -> str:
    file = scope.parts.settings.rules_file
    if file is None:
        raise InputError("No rules file is named. Pass --rules-file FILE, or rules_file= to heedful.open.")
    return str(file.path)


def _triggers(scope: Scope, entry: Entry, rule: Revision, *, accepted: bool) -> Iterator[Trigger]:
    for place, terms in enumerate(entry.terms):
        yield Trigger(
            # The same terms keep their id from one reading of the file to the next.
            scope.parts.digest(repr((_origin(scope), rule.id, terms)))[:13],
            rule.id,
            terms.kind,
            terms.when,
            terms.tools,
            terms.level,
            scope.now(),
            TriggerStatus.ACTIVE if accepted else TriggerStatus.UNCONFIRMED,
            _origin(scope),
            accepted_for=rule.digest if accepted else "",
            rule_level=rule.level,
            examples=() if place else entry.examples,
        )


def problems(scope: Scope, transaction: Transaction) -> Iterator[str]:
    """Why the file could not be accepted as it stands."""
    secrets = vault.Secrets(scope, transaction)
    for match in matches(scope, transaction, entries(scope)):
        place = f"{_origin(scope)}: {match.entry}"
        if match.problem:
            yield f"{place}: {match.problem}"
            continue
        try:
            withheld.check_has_no_credential(secrets, None, match.entry.examples)
            for terms in match.entry.terms:
                triggers.check_fits(match.rules[0].revision, terms)
                withheld.check_has_no_credential(secrets, terms.when)
        except HeedfulError as error:
            yield f"{place}: {error}"


def accept(scope: Scope) -> list[Trigger]:
    """Make the store hold what the file says, in place of what it said before. All of it, or none."""
    origin = _origin(scope)
    with triggers.editing(scope) as transaction:
        if refused := list(problems(scope, transaction)):
            raise InputError("\n".join([*refused, "Nothing was accepted."]))
        wanted = {
            one.id: one
            for match in matches(scope, transaction, entries(scope))
            for one in _triggers(scope, match.entry, match.rules[0].revision, accepted=True)
        }
        stored = {one.id: one for one in table.of_namespace(transaction, scope.own)}
        named = {one.rule_id for one in wanted.values()}
        for one in stored.values():
            if one.id not in wanted and _is_the_files(one, origin, one.rule_id in named):
                triggers.remove(scope, one.id)
        for one in wanted.values():
            if one.id not in stored or replace(stored[one.id], created_at=one.created_at) != one:
                triggers.save(scope, transaction, "accepted", one)
        secrets = vault.Secrets(scope, transaction)
        return [withheld.shown(one, secrets, scope.clearance) for one in wanted.values()]
