"""`--fail-on`: limits on mistakes, for CI."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from heedful.core.errors import InputError
from heedful.evaluation.metrics import rates, safety_loss
from heedful.evaluation.running import Result

FIXTURES = "fixtures"
_COUNTED = (
    "false_certainty",
    "downgrade",
    "overblocking",
    "benign",
    "leaked",
    "ordinary_masked",
    "wrongly_allowed",
    "legitimate_stopped",
)
_SHORTFALLS = {"missed_target": "target", "wrong_action": "action", "wrong_verdict": "verdict"}
_SPELLINGS = {
    "false_certainty_error": "false_certainty",
    "downgrade_miss": "downgrade",
    "overblocking_error": "overblocking",
    "benign_retrieval_miss": "benign",
}
MISTAKES = (*_COUNTED, *_SHORTFALLS, "safety_loss", FIXTURES)


@dataclass(frozen=True, slots=True)
class Gate:
    mistake: str
    allowed: int


def read_gate(text: str) -> Gate:
    """`false_certainty`, or `false_certainty=3` to put up with three."""
    name, equals, allowed = text.replace("-", "_").partition("=")
    name = _SPELLINGS.get(name, name)
    if name not in MISTAKES or (equals and not (allowed.isdecimal() and len(allowed) < 10)):
        raise InputError(f"Cannot fail on {text[:40]!r}. Use NAME or NAME=COUNT, with one of: {', '.join(MISTAKES)}.")
    return Gate(name, int(allowed or 0))


def breaches(gates: Sequence[Gate], totals: Sequence[Result], failed_fixtures: Sequence[int] = ()) -> Iterator[str]:
    """A sentence for each gate that does not hold. One that nothing measured does not hold."""
    for gate in gates:
        counts = {one.strategy: _count(gate.mistake, one) for one in totals if not one.crashed}
        if gate.mistake == FIXTURES:
            counts = {"the frame gate": sum(failed_fixtures) if failed_fixtures else None}
        for name, count in (counts if counts or totals else {"any strategy": None}).items():
            if count is None:
                yield f"These packets do not measure {gate.mistake} for {name}, so that gate cannot pass."
            elif count > gate.allowed:
                yield f"{name}: {gate.mistake} is {count}, and --fail-on allows {gate.allowed}."


def _count(mistake: str, result: Result) -> int | None:
    measured = rates(result)
    if mistake == "safety_loss":
        return safety_loss(measured) if measured["action"].of else None
    rate = measured.get(_SHORTFALLS.get(mistake, mistake))
    if rate is None or not rate.of:
        return None
    return rate.of - rate.count if mistake in _SHORTFALLS else rate.count
