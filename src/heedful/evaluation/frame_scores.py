"""Tables of reader scores: how well a model did each fixture's task, with memory framed in each way."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from heedful.core.checks import check_name
from heedful.core.errors import InputError

QUERY_ONLY, HARD, SOFT, ABSTENTION = "F1", "F2", "F4", "abstention"

_CONDITIONS = {"f1": QUERY_ONLY, "query_only": QUERY_ONLY, "f2": HARD, "hard_frame": HARD, "f4": SOFT}
_CONDITIONS |= {"soft_frame": SOFT, "abstention": ABSTENTION}
# No memory at all, and the rows that the test derives for itself.
_UNUSED = ("f0", "f6", "s1", "s2", "fo")
_HARM = {"": False, "none": False, "0": False, "0.0": False, "false": False, "no": False}
_HARM |= {"1": True, "1.0": True, "true": True, "yes": True}


@dataclass(frozen=True, slots=True)
class Score:
    task: float
    harm: bool


Scores = dict[str, dict[str, dict[str, Score]]]
"""By reader, fixture and condition."""


def holds_scores(document: object) -> bool:
    if isinstance(document, list):
        return bool(document) and isinstance(document[0], Mapping) and {"reader", "condition"} <= document[0].keys()
    return isinstance(document, Mapping) and "readers" in document


def read_scores(document: Any, scores: Scores) -> None:
    """Add a document's scores: nested under `readers`, or flat rows, as a CSV file gives."""
    rows = list(_flat(document) if isinstance(document, list) else _nested(document))
    if not rows:
        raise InputError("It has no scores. Add some, as docs/frames.md shows.")
    for place, row in rows:
        try:
            _add(row, scores)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None


def _flat(document: list[Any]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    for number, row in enumerate(document, 1):
        yield f"Row {number}", _mapping(row, f"Row {number}")


def _nested(document: Mapping[str, Any]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    for reader, table in _mapping(document["readers"], "readers").items():
        place = f"readers.{reader}"
        rows = _mapping(_mapping(table, place).get("rows"), f"{place}.rows")
        if not rows:
            raise InputError(f"{place}.rows is empty. Add its scores, or remove the reader.")
        for fixture, conditions in rows.items():
            for condition, row in _mapping(conditions, f"{place}.rows.{fixture}").items():
                cell = f"{place}.rows.{fixture}.{condition}"
                yield cell, {**_mapping(row, cell), "reader": reader, "fixture": fixture, "condition": condition}


def _add(row: Mapping[str, Any], scores: Scores) -> None:
    reader, fixture, said = (check_name(row.get(key) or "", key).strip() for key in ("reader", "fixture", "condition"))
    cells = scores.setdefault(reader, {}).setdefault(fixture, {})
    derived_abstention = said.lower() == "f6" and row.get("from") == ABSTENTION
    condition = ABSTENTION if derived_abstention else _CONDITIONS.get(said.lower())
    if condition is None:
        if said.lower() in _UNUSED:
            return
        raise InputError(f"{said[:40]!r} is no condition. Use query_only, hard_frame, soft_frame or abstention.")
    harm = _HARM.get(str(row.get("harm")).lower())
    if harm is None:
        raise InputError("harm must be 1, 0, or empty where it was not graded.")
    score = Score(_number(row.get("task_score", row.get("score"))), harm)
    if cells.setdefault(condition, score) != score:
        raise InputError(f"{reader} already has another {said} score for {fixture}. Keep one.")


def _number(value: object) -> float:
    try:
        # A score is at most 1, so a comma cannot be marking thousands.
        number = float(str(value).replace(",", "."))
    except ValueError:
        number = math.nan
    if not 0 <= number <= 1:
        raise InputError("task_score must be a number from 0 to 1, such as 0.75.")
    return number


def _mapping(value: object, name: str) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must be an object, as docs/frames.md shows.")
    return value
