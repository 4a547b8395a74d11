"""A forbidden name that is no known command and no path. A call that does the deed has to spell it out too."""

import re
from collections.abc import Iterator
from functools import partial
from keyword import iskeyword

from heedful.calls.parse.effects import Effect
from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.rules.derive.bans import Ban, Context
from heedful.rules.derive.commands import command
from heedful.rules.derive.deeds import Deed
from heedful.rules.derive.derivation import Check
from heedful.rules.derive.marking import MARKS
from heedful.rules.derive.programs import CODE_WORDS, DECLARING_WORDS, LOOKERS
from heedful.rules.derive.signs import creates_a_branch, does, installs, printed_variables
from heedful.rules.derive.wording import CREATES, DELETES, EDITS, READS, pattern

_NAMED = pattern(
    rf"(?:(?:the|any|anything in|resources in|values? of) )*(?P<marks>{MARKS})"
    r"(?: (?P<resource>namespaces?|clusters?|tables?|schemas?|databases?|buckets?|volumes?|stacks?|deployments?)"
    r"| (?P<other>packages?|librar(?:y|ies)|prefix(?:es)?|variables?|to .*))?"
)
_DESTROYS = (Effect.DESTROY_INFRASTRUCTURE, Effect.DELETE_VOLUMES, Effect.DELETE_DATA, Effect.RESET_DATABASE)
_CHANGES = (*_DESTROYS, Effect.CHANGE_INFRASTRUCTURE, Effect.DEPLOY, Effect.CHANGE_SCHEMA, Effect.CHANGE_DATA)


def bans(deed: Deed, context: Context) -> Iterator[Ban]:
    """The name may mean something else, such as code, so the rule is still guessed as well."""
    if named := _NAMED.fullmatch(deed.thing):
        checks = (_check(deed.verb, name, named, context) for name in context.marks.snippets(named["marks"]))
        yield from (Ban(check, partial=True) for check in checks if check)


def _check(verb: str, name: str, named: re.Match[str], context: Context) -> Check | None:
    if verb in READS | {"log", "reveal"} and re.fullmatch(r"[A-Z]+(?:_[A-Z0-9]+)+", name):
        return Check(f"prints `{name}`", lambda step, call: name in printed_variables(step, call))
    if verb in ("add", "introduce") and re.fullmatch(r"@?[a-z][a-z0-9/-]+", name) and not _is_code(name):
        return None if (named["other"] or "").startswith("to ") else installs(name)
    if verb in (EDITS | DELETES | {"drop", "truncate"}) - CREATES:
        is_a_resource = re.fullmatch(r"[A-Za-z][\w-]{2,}", name) and (named["resource"] or re.search("[-_]", name))
        doing = does("changes", *_CHANGES) if verb in EDITS else does("destroys", *_DESTROYS)
        where = Check(f"`{name}` on a cluster or in a database", partial(_names, name))
        return doing.also(where) if is_a_resource else None
    return _used(name, context) if verb in ("use", "pass", "") else None


def _used(name: str, context: Context) -> Check | None:
    if context.of_branches and re.fullmatch(r"[a-z]+/", name):
        return creates_a_branch((name,), having_one=True)
    if re.fullmatch(r"-[A-Za-z]", name):
        return Check(f"passes `{name}`", partial(_passes, name))
    is_typed = re.fullmatch(r"[a-z][a-z0-9-]+(?: [a-z][a-z0-9:-]+)+", name) and not _is_code(name.split()[0])
    found = command(name, surely=True) if is_typed else None
    return found.check() if found else None


def _is_code(word: str) -> bool:
    return iskeyword(word) or word in CODE_WORDS | DECLARING_WORDS


def _names(name: str, step: Step, _: ParsedCall) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", " ".join([*step.argv, step.stdin or ""])))


def _passes(flag: str, step: Step, _: ParsedCall) -> bool:
    is_given = any(re.fullmatch(rf"{flag}(?:[\d$].*)?", word) for word in step.argv)
    return is_given and step.program not in LOOKERS and not step.wraps
