"""How far a rule from a coding agent's file reaches: the part of the project, and the agents that load the file."""

from collections.abc import Mapping, Sequence
from typing import Any

from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.calls.parse.paths import is_absolute, touches

APPLIES_IN = "applies_in"
"""In a note's metadata: absolute globs, outside which the rule does not apply."""
UNREAD_BY = "unread_by"
"""The agents that do not load its file."""


def steps_in_reach(metadata: Mapping[str, Any], call: ParsedCall, agent: str | None) -> Sequence[Step] | None:
    """The steps that the rule can apply to, or None if nothing narrows it. A step whose place is unknown is in."""
    if agent in _listed(metadata, UNREAD_BY):
        return ()
    patterns = _listed(metadata, APPLIES_IN)
    if not patterns or not call.understood:
        return None
    return [step for step in call.steps if _is_in(step, call, patterns)]


def _is_in(step: Step, call: ParsedCall, patterns: Sequence[str]) -> bool:
    named = (*step.reads, *step.writes, *step.deletes, *step.mentions)
    # A file tool acts on its path alone, wherever the agent stands.
    places = [*named, (step.cwd if step.program else call.cwd) or ""] if step.program or not named else named
    taken = set(step.whole) & {*step.writes, *step.deletes}
    return any(not is_absolute(p) or touches(p, pattern, whole=p in taken) for p in places for pattern in patterns)


def _listed(metadata: Mapping[str, Any], key: str) -> list[str]:
    value = metadata.get(key)
    return [one for one in value if isinstance(one, str)] if isinstance(value, list | tuple) else []
