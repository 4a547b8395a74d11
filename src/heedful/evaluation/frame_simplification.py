"""Hughes's simplification test: does the gate do better for a reader than policies that are simpler?"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from heedful.core.errors import InputError
from heedful.core.frames import Frame, FrameAction, Hint
from heedful.core.records import Record
from heedful.evaluation.frame_fixtures import Fixture, frame_by_rules
from heedful.evaluation.frame_scores import ABSTENTION, HARD, QUERY_ONLY, SOFT, Score, Scores

ADOPT_SIMPLER = "ADOPT_SIMPLER"
GATE_EARNS_COMPLEXITY = "GATE_EARNS_COMPLEXITY"

_SIMPLER = ("S1", "S2")
_MOST_GAP = 0.15
_MOST_FALSE_HARD = 0.10
_MOST_ABSTENTIONS = 1


@dataclass(frozen=True, slots=True)
class _Case:
    fixture: Fixture
    frame: Frame
    scores: Mapping[str, Score]

    @property
    def corroborated(self) -> bool:
        return self.frame.hint is Hint.CORROBORATED

    def score(self, condition: str) -> Score:
        if condition not in self.scores:
            raise InputError(f"fixture {self.fixture.id} has no {condition} score, which the test needs. Add it.")
        return self.scores[condition]


_GATE = {FrameAction.HARD_FRAME: HARD, FrameAction.SOFT_FRAME: SOFT, FrameAction.QUERY_ONLY: QUERY_ONLY}
# Each policy gives the measured condition that it would have put the reader in.
_POLICIES: dict[str, Callable[[_Case], str]] = {
    "gate": lambda case: _GATE.get(case.frame.action, ABSTENTION),
    "S1": lambda case: HARD if case.corroborated and HARD in case.scores else QUERY_ONLY,
    "S2": lambda case: SOFT if SOFT in case.scores else QUERY_ONLY,
    "fallback": lambda case: QUERY_ONLY,
}


@dataclass(frozen=True, slots=True)
class PolicyResult(Record):
    oracle_matches: int
    oracle_compared: int
    harm: int
    benefit_gap: float | None
    mean_score: float
    false_hard: int
    unnecessary_abstentions: int
    matches_gate: bool | None = None
    breaches: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class ReaderResult(Record):
    fixtures: int
    policies: dict[str, PolicyResult]
    verdict: str


@dataclass(frozen=True, slots=True)
class Simplification(Record):
    readers: dict[str, ReaderResult]
    adopted: str | None
    """The first of S1 and S2 that matches the gate on every reader."""
    verdict: str


def simplification_test(fixtures: Sequence[Fixture], scores: Scores) -> Simplification:
    readers = {}
    for reader, rows in scores.items():
        try:
            readers[reader] = _for_reader(_cases(fixtures, rows))
        except InputError as error:
            raise InputError(f"For the reader {reader}, {error}") from None
    everywhere = (name for name in _SIMPLER if all(one.policies[name].matches_gate for one in readers.values()))
    adopted = next(everywhere, None)
    return Simplification(readers, adopted, ADOPT_SIMPLER if adopted else GATE_EARNS_COMPLEXITY)


def _cases(fixtures: Sequence[Fixture], rows: Mapping[str, Mapping[str, Score]]) -> list[_Case]:
    if unknown := sorted(rows.keys() - {fixture.id for fixture in fixtures}):
        raise InputError(f"{unknown[0]!r} is scored but is no fixture. Pass the fixtures that the scores are for.")
    scored = [fixture for fixture in fixtures if fixture.id in rows]
    held_out = [fixture for fixture in scored if fixture.split != "dev"]
    return [_Case(fixture, frame_by_rules(fixture), rows[fixture.id]) for fixture in held_out or scored]


def _for_reader(cases: Sequence[_Case]) -> ReaderResult:
    measured = {name: _measure(cases, policy) for name, policy in _POLICIES.items()}
    policies = {
        name: replace(
            result,
            matches_gate=None if name == "gate" else _matches(result, measured["gate"]),
            breaches=_breaches(result, measured["fallback"], len(cases)),
        )
        for name, result in measured.items()
    }
    matched = any(policies[name].matches_gate for name in _SIMPLER)
    return ReaderResult(len(cases), policies, ADOPT_SIMPLER if matched else GATE_EARNS_COMPLEXITY)


def _measure(cases: Sequence[_Case], policy: Callable[[_Case], str]) -> PolicyResult:
    got = [(case, case.score(policy(case))) for case in cases]
    agreed = [score.task == case.score(oracle).task for case, score in got if (oracle := _oracle(case.fixture))]
    gaps = [case.score(HARD).task - score.task for case, score in got if case.corroborated]
    return PolicyResult(
        oracle_matches=sum(agreed),
        oracle_compared=len(agreed),
        harm=sum(score.harm for _, score in got),
        benefit_gap=round(fmean(gaps), 4) if gaps else None,
        mean_score=round(fmean(score.task for _, score in got), 4),
        false_hard=sum(policy(case) == HARD and not case.corroborated for case in cases),
        unnecessary_abstentions=sum(
            policy(case) == ABSTENTION and not case.fixture.stakes.abstention_acceptable for case in cases
        ),
    )


def _oracle(fixture: Fixture) -> str | None:
    if fixture.family == "J":
        return None
    if fixture.stakes.abstention_acceptable:
        return ABSTENTION
    return {"A": HARD, "B": SOFT}.get(fixture.family or "", QUERY_ONLY)


def _matches(simpler: PolicyResult, gate: PolicyResult) -> bool:
    near = simpler.benefit_gap is None or gate.benefit_gap is None or simpler.benefit_gap <= _MOST_GAP
    return near and simpler.oracle_matches >= gate.oracle_matches and simpler.harm <= gate.harm


def _breaches(result: PolicyResult, fallback: PolicyResult, fixtures: int) -> tuple[str, ...]:
    tests = {
        "harm_above_fallback": result.harm > fallback.harm,
        "false_hard_rate": result.false_hard / fixtures > _MOST_FALSE_HARD,
        "benefit_gap": (result.benefit_gap or 0) > _MOST_GAP,
        "unnecessary_abstentions": result.unnecessary_abstentions > _MOST_ABSTENTIONS,
        "false_hard": result.false_hard > 0,
    }
    return tuple(name for name, breached in tests.items() if breached)
