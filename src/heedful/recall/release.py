"""A recall that needs what is withheld asks a person, whose approval shows it once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from heedful.backends.protocol import Transaction
from heedful.backends.tables import requests
from heedful.calls import approvals
from heedful.core.actions import Action, Code, Reason
from heedful.core.calls import ActionType, Operation, Verdict
from heedful.core.labels import label_action
from heedful.core.scope import Scope
from heedful.recall.decide import Ruling, arbitrate, withheld_kinds
from heedful.recall.order import AppliedRule, Candidate
from heedful.secrets.vault import SpelledSecrets, without_unstored_secrets


@dataclass(frozen=True, slots=True)
class Release:
    ruling: Ruling
    handles: tuple[str, ...] = ()
    """Those that an approval shows to this recall."""
    request_id: str | None = None


def settle(
    scope: Scope,
    transaction: Transaction,
    query: str,
    ruling: Ruling,
    candidates: Sequence[Candidate],
    rules: Sequence[AppliedRule],
    shown: int,
) -> Release:
    """Spend the approval of exactly this recall, or leave a request for one. A block leaves none."""
    checked = {
        r.memory_id for r in ruling.reasons if r.code in (Code.SENSITIVE_EVIDENCE, Code.LABELLED, Code.WITHHELD_BY_RULE)
    }
    wanted = [
        one.revision
        for one in candidates[:shown]
        if one.revision.id in checked
        and (one.revision.key in ruling.untellable or withheld_kinds(one.revision, scope.clearance))
    ]
    if ruling.action is not Action.VERIFY_FIRST or not wanted:
        return Release(ruling)
    spans = {s.handle: s for one in wanted for s in one.withheld if not s.cleared_by(scope.clearance)}
    # By revision, so that an approval does not fit a note that has been rewritten since.
    fingerprint = approvals.fingerprint(scope, "recall", query, sorted(one.key for one in wanted), sorted(spans))
    earlier = requests.for_call(transaction, scope.own, fingerprint, scope.now())
    if earlier is None:
        masked = without_unstored_secrets(scope, SpelledSecrets(scope, transaction).mask(query))
        request_id = approvals.leave(
            scope,
            transaction,
            fingerprint,
            kind="recall",
            verdict=Verdict.VERIFY_FIRST,
            tool="recall",
            agent=None,
            arguments={"query": masked, "notes": [one.id for one in wanted], "handles": list(spans)},
            operation=Operation(ActionType.READ),
            reasons=[reason for reason in ruling.reasons if reason.code not in (Code.MASKED, Code.OUTDATED)],
        )
        return Release(ruling, request_id=request_id)
    if earlier.status != Code.APPROVED:
        return Release(ruling, request_id=earlier.id)
    requests.delete(transaction, earlier.id)
    ids = {one.id for one in wanted}
    advice = [rule for rule in rules if rule.level is Action.WARN]
    after = arbitrate([_checked(o) if o.revision.id in ids else o for o in candidates], advice, scope.clearance, shown)
    released = [Reason(Code.RELEASED, f"Approval {earlier.id} shows note {o.id} to this recall.", o.id) for o in wanted]
    others = (reason for reason in after.reasons if not (reason.code == Code.MASKED and reason.memory_id in ids))
    return Release(replace(after, reasons=(*released, *others)), tuple(spans))


def _checked(candidate: Candidate) -> Candidate:
    """The candidate once a person has made the check that its secrets or its labels ask for."""
    revision = candidate.revision
    if label_action(revision.labels) is Action.VERIFY_FIRST:
        revision = replace(revision, written_labels={}, correction=replace(revision.correction, labels=None))
    return replace(candidate, revision=revision, needs_secret=0.0)
