"""Runs frame fixtures, and the simplification test over any reader scores that come with them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from heedful.core.errors import InputError, within
from heedful.core.records import Record
from heedful.evaluation import files
from heedful.evaluation.frame_fixtures import Fixture, frame_by_rules, frame_by_store, read_fixtures
from heedful.evaluation.frame_scores import Scores, holds_scores, read_scores
from heedful.evaluation.frame_simplification import Simplification, simplification_test
from heedful.store import open

Outcome = tuple[str, str]
"""A hint and an action."""


@dataclass(frozen=True, slots=True)
class FixtureResult(Record):
    id: str
    expected: Outcome
    by_rules: Outcome
    by_store: Outcome
    held: bool


@dataclass(frozen=True, slots=True)
class FrameResults(Record):
    fixtures: tuple[FixtureResult, ...]
    failed: int
    simplification: Simplification | None


def is_about_frames(document: object) -> bool:
    return _holds_fixtures(document) or holds_scores(document)


def evaluate_frames(documents: Mapping[Path, Any]) -> FrameResults:
    """Scores that come with no fixtures are read against the fixtures.json beside them."""
    fixtures = _fixtures(documents) or _fixtures(_beside(next(iter(documents))))
    scores: Scores = {}
    for path, document in documents.items():
        if holds_scores(document):
            with within(str(path)):
                read_scores(document, scores)
    simplification = simplification_test(fixtures, scores) if scores else None

    results = []
    with open(":memory:", embedder="minilm") as store:
        for fixture in fixtures:
            with within(f"Fixture {fixture.id}"):
                frames = frame_by_rules(fixture), frame_by_store(fixture, store.namespace(fixture.id))
            by_rules, by_store = ((frame.hint, frame.action) for frame in frames)
            expected = fixture.hint, fixture.action
            results.append(FixtureResult(fixture.id, expected, by_rules, by_store, expected == by_rules == by_store))
    return FrameResults(tuple(results), sum(not one.held for one in results), simplification)


def _holds_fixtures(document: object) -> bool:
    return isinstance(document, Mapping) and "fixtures" in document


def _fixtures(documents: Mapping[Path, Any]) -> list[Fixture]:
    found: dict[str, Fixture] = {}
    for path, document in documents.items():
        with within(str(path)):
            for fixture in read_fixtures(document) if _holds_fixtures(document) else ():
                if found.setdefault(fixture.id, fixture) != fixture:
                    raise InputError(f"Another file has another fixture {fixture.id!r}. Rename one.")
    return list(found.values())


def _beside(scores: Path) -> dict[Path, Any]:
    path = scores.with_name("fixtures.json")
    if path.is_file() and _holds_fixtures(document := files.read_document(path)):
        return {path: document}
    raise InputError(f"{scores} holds reader scores, which need their fixtures. Pass that file too.")
