"""Adding and removing a store's own kinds and patterns. They hold in all of its namespaces."""

import re
from collections.abc import Callable
from dataclasses import replace

from heedful.backends.protocol import Backend, Transaction
from heedful.backends.tables import teaching, trail
from heedful.core.checks import check_flag, check_name, check_names, check_text
from heedful.core.errors import InputError, NotFoundError, RefusedError
from heedful.core.findings import RULE, SENSITIVE_KINDS, UNSETTLED
from heedful.core.handles import KIND
from heedful.core.notes import Source
from heedful.core.scope import Scope
from heedful.core.teaching import BUILT_IN_KINDS, Kind, Pattern, Teaching

MAX_REGEX = 10_000
MAX_PATTERNS = 500
_PATTERN_NAME = re.compile(r"\w[\w.-]{0,63}")


def load(backend: Backend) -> Teaching:
    with backend.read() as transaction:
        return teaching.get(transaction)


def kinds(backend: Backend) -> list[Kind]:
    return [*BUILT_IN_KINDS, *load(backend).kinds]


def check_clearance(backend: Backend, clearance: object) -> frozenset[str]:
    names = check_names(clearance, "clearance")
    known = SENSITIVE_KINDS if set(names) <= set(SENSITIVE_KINDS) else load(backend).sensitive_kinds
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"{unknown[0][:40]!r} is no sensitive kind. Use any of: {', '.join(known)}.")
    return frozenset(names)


def add_kind(scope: Scope, name: str, description: str) -> Kind:
    kind = Kind(_check_kind(name), check_text(description, "description", 500, allow_empty=True))
    if name in SENSITIVE_KINDS:
        raise InputError(f"{name} is a built-in kind, and can be used as it is.")

    def change(_: Transaction, before: Teaching) -> Teaching:
        known = {one.name: one for one in before.kinds}
        # Declaring a kind again, as a program does at each start, keeps the description that it has.
        return (
            before if name in known and not description else replace(before, kinds=(*(known | {name: kind}).values(),))
        )

    return next(one for one in _change(scope, "kind_added", name, change).kinds if one.name == name)


def remove_kind(scope: Scope, name: str) -> None:
    def change(transaction: Transaction, before: Teaching) -> Teaching:
        if name in SENSITIVE_KINDS:
            raise InputError(f"{name} is a built-in kind, and cannot be removed. To be shown it, pass a clearance.")
        if all(kind.name != name for kind in before.kinds):
            raise NotFoundError("This store has no kind of that name. `heedful kinds` lists them.")
        if users := [pattern.name for pattern in before.patterns if pattern.kind == name]:
            raise RefusedError(f"The pattern {users[0]} finds the kind {name}. Remove the pattern first.")
        if name in teaching.kinds_withheld(transaction):
            raise RefusedError(
                f"Some notes withhold the kind {name}, and no clearance could name it once it is gone. "
                "Release them first, with `heedful rescan --release` or `heedful relabel --clear`."
            )
        return replace(before, kinds=tuple(kind for kind in before.kinds if kind.name != name))

    _change(scope, "kind_removed", check_name(name, "The kind"), change)


def add_pattern(scope: Scope, pattern: Pattern) -> Pattern:
    from heedful.detectors import custom

    if not _PATTERN_NAME.fullmatch(check_name(pattern.name, "The pattern's name")):
        raise InputError("A pattern's name is up to 64 letters, digits, dots and dashes. It comes before the regex.")
    if pattern.kind != UNSETTLED:
        _check_kind(pattern.kind)
    check_flag(pattern.prose, "prose")
    custom.check(check_text(pattern.regex, "The pattern", MAX_REGEX))
    pattern = replace(pattern, prose=pattern.prose or pattern.kind == UNSETTLED)

    def change(_: Transaction, before: Teaching) -> Teaching:
        patterns = {one.name: one for one in (*before.patterns, pattern)}
        if len(patterns) > MAX_PATTERNS:
            raise InputError(f"A store holds up to {MAX_PATTERNS} patterns. Join some into one, with |.")
        is_new = pattern.kind not in (*before.sensitive_kinds, UNSETTLED)
        return Teaching((*before.kinds, Kind(pattern.kind, "")) if is_new else before.kinds, (*patterns.values(),))

    _change(scope, "pattern_added", pattern.name, change)
    return pattern


def remove_pattern(scope: Scope, name: str) -> None:
    def change(_: Transaction, before: Teaching) -> Teaching:
        if all(pattern.name != name for pattern in before.patterns):
            raise NotFoundError("This store has no pattern of that name. `heedful patterns` lists them.")
        return replace(before, patterns=tuple(pattern for pattern in before.patterns if pattern.name != name))

    _change(scope, "pattern_removed", check_name(name, "The pattern's name"), change)


def _check_kind(name: str) -> str:
    if not KIND.fullmatch(check_name(name, "The kind")):
        raise InputError("A kind is up to 32 small letters, digits and underscores, and starts with a letter.")
    if name in (RULE, UNSETTLED):
        raise InputError(f"{name} is not a sensitive kind. To make a note a rule, relabel it with a level.")
    return name


def _change(scope: Scope, event: str, name: str, change: Callable[[Transaction, Teaching], Teaching]) -> Teaching:
    with scope.parts.backend.write() as transaction:
        before = teaching.get(transaction)
        if (after := change(transaction, before)) != before:
            teaching.put(transaction, after)
            trail.record(transaction, scope.own, scope.now(), event, subject=name, actor=Source.OPERATOR)
    return after
