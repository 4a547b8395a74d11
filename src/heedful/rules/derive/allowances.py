"""What a rule names as allowed. It narrows that rule's triggers, and no other's."""

from dataclasses import dataclass, replace

from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.rules.derive import files
from heedful.rules.derive.bans import Ban
from heedful.rules.derive.commands import FLAG, Command, command, has_runner, option
from heedful.rules.derive.derivation import Check, either
from heedful.rules.derive.programs import PLAIN_RUNNERS


@dataclass(frozen=True, slots=True)
class Allowance:
    snippet: str
    explicit: bool
    """It is called fine, an exception or what to do instead, and is not merely something to run."""


def narrowed(ban: Ban, allowances: list[Allowance], *, asks: bool) -> Check:
    """ "Ask before you commit. Use `git commit -s`" still asks."""
    exceptions = [found for one in allowances if (one.explicit or not asks) and (found := _exception(ban, one))]
    return ban.check.unless(either(exceptions)) if exceptions else ban.check


def _exception(ban: Ban, allowance: Allowance) -> Check | None:
    snippet = allowance.snippet
    if FLAG.fullmatch(snippet):
        return option(snippet, []) if f"`{snippet}`" not in ban.check.words and not ban.files else None
    if ban.files:
        return _other_file(ban.files, snippet) if allowance.explicit and files.is_path(snippet) else None
    allowed = command(snippet)
    if allowed is None:
        return None
    if ban.command is None:
        # "Never push to main. Use `git push`" allows nothing.
        is_special = allowed.meets(ban.check) and (allowance.explicit or bool(allowed.step.flags))
        return allowed.check(as_invoked=True) if is_special else None
    return _other_way(ban.command, allowed)


def _other_way(forbidden: Command, allowed: Command) -> Check | None:
    step = allowed.step
    runner = step.runners[0] if step.runners else " ".join([step.program, *step.words[:1]])
    is_runner = (step.runners or step.wraps or step.words[:1] in ((), ("run",), ("exec",))) and step.program != "git"
    could_wrap = step.program == forbidden.step.program if step.runners else step.program != forbidden.step.program
    if is_runner and could_wrap and runner.split()[0] not in PLAIN_RUNNERS and not has_runner(forbidden.step, runner):
        return Check(f"goes through `{runner}`" if step.runners else "", lambda one, _: has_runner(one, runner))
    check = allowed.check(as_invoked=True)
    return check if allowed.meets(forbidden.check()) and not forbidden.meets(check) else None


def _other_file(guarded: files.Files, snippet: str) -> Check | None:
    spared = files.at_path(snippet)
    if set(spared.patterns) & set(guarded.patterns) or files.holds(spared, guarded):
        return None
    left = replace(guarded, spared=guarded.spared + spared.patterns)

    def test(step: Step, call: ParsedCall) -> bool:
        return not left.among((*step.reads, *step.writes, *step.deletes, *files.staged(step)), step, call)

    return Check(f"is only {spared.words}" if files.holds(guarded, spared) else "", test)
