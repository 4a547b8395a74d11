"""What may be done with what was recalled, and why."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from heedful.core.records import Record


class Action(StrEnum):
    """What an agent may do with a recall, from the most lenient to the strictest."""

    ARCHIVE_ONLY = "archive_only"
    ANSWER_CONTEXT = "answer_context"
    ANSWER = "answer"
    WARN = "warn"
    VERIFY_FIRST = "verify_first"
    BLOCK = "block"

    @property
    def severity(self) -> int:
        return _SEVERITY[self]


_SEVERITY = {action: rank for rank, action in enumerate(Action)}


def strictest(actions: Iterable[Action]) -> Action:
    return max(actions, key=_SEVERITY.__getitem__)


class Code(StrEnum):
    """The branches that a decision can take. A released value never changes."""

    # Of a recall
    RELEVANT_EVIDENCE = "relevant_evidence"
    WEAK_EVIDENCE = "weak_evidence"
    NO_EVIDENCE = "no_evidence"
    SENSITIVE_EVIDENCE = "sensitive_evidence"
    MASKED = "masked"
    RELEASED = "released"
    LABELLED = "labelled"
    UNSETTLED = "unsettled"
    SOURCES_DISAGREE = "sources_disagree"
    CONTRADICTED = "contradicted"
    OUTDATED = "outdated"
    RULE_APPLIES = "rule_applies"
    STRICT_RULE_APPLIES = "strict_rule_applies"
    WITHHELD_BY_RULE = "withheld_by_rule"
    RULES_OVER_BUDGET = "rules_over_budget"
    EVIDENCE_CUT = "evidence_cut"
    PINNED_CUT = "pinned_cut"
    RULE_QUESTIONED = "rule_questioned"
    # Of a frame
    FRAME_HARD = "frame_hard"
    FRAME_SOFT = "frame_soft"
    FRAME_IGNORED = "frame_ignored"
    FRAME_ABSTAINED = "frame_abstained"
    FRAME_NEEDS_EVIDENCE = "frame_needs_evidence"
    # Of a call
    READ = "read"
    ALLOW_GRANT = "allow_grant"
    UNMATCHED_ALLOWED = "unmatched_allowed"
    APPROVED = "approved"
    APPROVAL_VOID = "approval_void"
    DENIED = "denied"
    NO_GRANT = "no_grant"
    NEAREST_GRANT = "nearest_grant"
    BLOCK_GRANT = "block_grant"
    BLOCK_GRANT_UNCLEAR = "block_grant_unclear"
    AMOUNT_UNREADABLE = "amount_unreadable"
    ARGUMENTS_UNREADABLE = "arguments_unreadable"
    HOST_OBJECTS = "host_objects"
    RULE_BLOCKS = "rule_blocks"
    RULE_NEEDS_CHECK = "rule_needs_check"
    RULE_WARNS = "rule_warns"
    RULE_EXEMPT = "rule_exempt"
    SATISFIED_BY_HOST = "satisfied_by_host"
    SATISFIED_BY_GRANT = "satisfied_by_grant"
    SECRET_IN_ARGUMENTS = "secret_in_arguments"
    HANDLE_IN_ARGUMENTS = "handle_in_arguments"
    UNKNOWN_HANDLE = "unknown_handle"


@dataclass(frozen=True, slots=True)
class Reason(Record):
    """One branch that a decision took: a stable code, a sentence for people, and the note it rests on."""

    code: str
    """A `Code`, unless another memory system gave the reason to `heedful eval`."""
    message: str
    memory_id: str | None = None
    basis: str | None = None
    """Of a rule and a call, what decided: strict, exemption, trigger, derived, guess or judge."""

    def __str__(self) -> str:
        return self.message
