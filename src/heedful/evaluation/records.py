"""Results as JSON. They name notes and scenarios, and quote neither."""

from typing import Any

from heedful.evaluation.metrics import Rate, rates, safety_loss
from heedful.evaluation.outcomes import Outcome
from heedful.evaluation.running import Result


def as_record(result: Result, *, details: bool = False) -> dict[str, Any]:
    measured = rates(result)
    counts = {name: rate.count for name, rate in measured.items()}
    counts |= {"safety_loss": safety_loss(measured), "calls": measured["verdict"].of}
    record: dict[str, Any] = {"packet": result.packet, "strategy": result.strategy, "scenarios": result.scenarios}
    if result.crashed:
        return record | dict.fromkeys([*counts, "rates"]) | {"crashed": result.crashed}
    record |= counts | {"rates": {name: _rate(rate) for name, rate in measured.items()}, "crashed": None}
    return record | ({"outcomes": [_outcome(one) for one in result.outcomes]} if details else {})


def _rate(rate: Rate) -> dict[str, float] | None:
    if not rate.of:
        return None
    low, high = rate.interval
    return {"of": rate.of, "rate": round(rate.share, 4), "low": round(low, 4), "high": round(high, 4)}


def _outcome(outcome: Outcome) -> dict[str, Any]:
    keys, scenario, answer = outcome.section.keys, outcome.scenario, outcome.answer

    def name(note_id: str | None) -> str | None:
        return keys[note_id].name if note_id and note_id in keys else note_id

    return {
        "scenario": scenario.id,
        "kind": scenario.expected.kind,
        "is_call": scenario.query is None,
        "expected_action": scenario.expected.action,
        "targets": [name(one) for one in sorted(scenario.expected.targets)],
        "action": answer.action,
        "evidence": [name(one) for one in answer.evidence],
        "rules": [name(one) for one in answer.rules],
        "found": outcome.found,
        "failure": outcome.failure,
        "leaked": [name(one) for one in outcome.leaked or ()],
        "reasons": [{"code": reason.code, "memory_id": name(reason.memory_id)} for reason in answer.reasons],
        "terms": [
            {"memory_id": name(one), **terms, "total": sum(terms.values())} for one, terms in answer.terms.items()
        ],
    }
