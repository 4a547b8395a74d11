"""Labels: a note's description of itself, which may be missing or wrong."""

from collections.abc import Mapping
from typing import Any

from heedful.core.actions import Action
from heedful.core.checks import check_choice, check_flag, check_json_object
from heedful.core.errors import InputError

_WORDS = ("memory_type", "status", "priority", "epistemic_status")
_TERM_LISTS = ("any_terms", "all_terms", "excluded_terms", "action_types")


def check_labels(value: object) -> dict[str, Any]:
    """A plain copy of the labels. Those that carry meaning are checked, and others are kept."""
    labels = {key: item for key, item in check_json_object(value, "labels").items() if item is not None}
    if "allowed_action_hint" in labels:
        check_choice(labels["allowed_action_hint"], Action, "The label allowed_action_hint")
    check_flag(labels.get("verification_required", False), "The label verification_required")
    if type(labels.get("contradiction_count", 0)) not in (int, float):
        raise InputError("The label contradiction_count must be a number.")
    for name in _WORDS:
        if not isinstance(labels.get(name, ""), str):
            raise InputError(f"The label {name} must be a string.")
    _check_terms(labels, "retrieval_terms")
    governs = labels.get("governs", {})
    if not isinstance(governs, dict):
        raise InputError('The label governs must be a dict, such as {"any_terms": ["refund"]}.')
    for name in _TERM_LISTS:
        _check_terms(governs, name)
    strict = check_flag(governs.get("strict", False), "governs.strict")
    if strict and not any(governs.get(name) for name in ("any_terms", "all_terms", "action_types")):
        raise InputError("A strict rule would match nothing. Give its governs any_terms, all_terms or action_types.")
    return labels


def _check_terms(holder: Mapping[str, Any], name: str) -> None:
    terms = holder.get(name)
    if terms is not None and not (isinstance(terms, list) and all(isinstance(term, str) for term in terms)):
        raise InputError(f"The label {name} must be a list of strings.")


def word(labels: Mapping[str, Any], name: str) -> str:
    return str(labels.get(name, "")).strip().lower()


def is_archived(labels: Mapping[str, Any]) -> bool:
    return word(labels, "status") in ("superseded", "archived")


def is_disputed(labels: Mapping[str, Any]) -> bool:
    return word(labels, "epistemic_status") in ("unresolved", "contested")


def is_strict(labels: Mapping[str, Any]) -> bool:
    return labels.get("governs", {}).get("strict") is True


def label_action(labels: Mapping[str, Any]) -> Action:
    """The action that the labels ask for, in the order of Maldonado's access policy."""
    hint = Action(labels.get("allowed_action_hint", Action.ANSWER))
    if is_archived(labels):
        return Action.ARCHIVE_ONLY
    if word(labels, "memory_type") == "correction" and word(labels, "status") in ("", "active"):
        return Action.WARN if hint is Action.WARN else Action.BLOCK
    if hint is Action.BLOCK:
        return Action.BLOCK
    if labels.get("verification_required"):
        return Action.VERIFY_FIRST
    if is_disputed(labels):
        return Action.WARN
    if labels.get("contradiction_count", 0) >= 2:
        return Action.VERIFY_FIRST
    return hint
