"""The order in which grants, approvals, rules and secrets decide a call."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from heedful.calls.fit import Attempt, blocks, differences
from heedful.core.actions import Action, Code, Reason
from heedful.core.calls import ActionType, Grant, Verdict
from heedful.core.rules import AppliedRule, Basis
from heedful.rules.stance import asks_only_for_a_grant

_BASES = {
    Basis.STRICT: "by its strict terms",
    Basis.EXEMPTION: "by an exemption",
    Basis.TRIGGER: "by a written trigger",
    Basis.DERIVED: "by a trigger derived from its words",
    Basis.GUESS: "by a guess from its meaning",
}
_BLOCKED_FIELDS = ("agent", "tool", "action_type", "resource", "recipient", "scope")
_REMARKS = (Code.NEAREST_GRANT, Code.RULE_WARNS, Code.RULE_EXEMPT, Code.APPROVAL_VOID)
_WHOSE = ("tool", "agent")
_DIFFERENCES = {
    "expires_at": "has expired (expires_at)",
    "revoked_at": "was revoked",
    "uses": "has no uses left",
    "max_amount": "does not cover this amount (max_amount)",
    "max_total": "has too little left of its total for this amount (max_total)",
}


@dataclass(frozen=True, slots=True)
class Secret:
    """A handle in the arguments, or the handle of a stored secret that was pasted into them."""

    handle: str
    memory_id: str | None
    """None if this namespace has no such handle."""
    pasted: bool = False


@dataclass(frozen=True, slots=True)
class Facts:
    attempt: Attempt
    grants: Sequence[Grant] = ()
    rules: Sequence[AppliedRule] = ()
    secrets: Sequence[Secret] = ()
    satisfied: frozenset[str] = frozenset()
    approval: str | None = None
    """The id of a live approval of exactly this call."""
    allow_unmatched: bool = False
    reads_need_grants: bool = False
    exempted: Sequence[str] = ()
    """The ids of the rules that an exemption has lifted."""
    objections: Sequence[str] = ()
    """The host's own reasons to ask a person."""
    shown: Sequence[Reason] | None = None
    """The reasons that the approval was given for. None is whichever there are."""


@dataclass(frozen=True, slots=True)
class Ruling:
    verdict: Verdict
    reasons: tuple[Reason, ...]
    spends: tuple[Grant, ...] = ()
    approvable: bool = False
    beneath: tuple[Reason, ...] = ()
    """Of a block that a person could override, what else objects to the call. Their yes would answer that too."""


def decide(facts: Facts) -> Ruling:
    attempt = facts.attempt
    fitting = [(grant, blocks(grant, attempt)) for grant in facts.grants if grant.decision is Verdict.BLOCK]
    if blocking := sorted((grant for grant, fit in fitting if fit), key=lambda grant: grant.id):
        return Ruling(Verdict.BLOCK, tuple(map(_block_reason, blocking)))

    forbidding = [rule for rule in facts.rules if rule.level is Action.BLOCK]
    forbidden = tuple(map(rule_reason, forbidding))
    if any(rule.basis is Basis.STRICT for rule in forbidding):
        return Ruling(Verdict.BLOCK, forbidden)

    ruling = _unforbidden(facts, [grant for grant, fit in fitting if fit is None])
    if forbidding:
        # To override a rule is to let the call run, so the lack of a grant is no further news.
        objections = () if ruling.verdict is Verdict.ALLOW else ruling.reasons
        beneath = tuple(one for one in objections if one.code not in (Code.NO_GRANT, *_REMARKS))
        ruling = Ruling(Verdict.BLOCK, forbidden, approvable=True, beneath=beneath)
    if facts.approval and (facts.shown is None or is_answered(facts.shown, ruling)):
        return Ruling(Verdict.ALLOW, (Reason(Code.APPROVED, f"Exactly this call was approved as {facts.approval}."),))
    return ruling


def _unforbidden(facts: Facts, unclear: Sequence[Grant]) -> Ruling:
    """The ruling if no rule forbids the call. `unclear` are the block grants that may fit it."""
    attempt = facts.attempt
    allowing = [(g, _misfits(g, attempt)) for g in facts.grants if g.decision is Verdict.ALLOW]
    matching = sorted((grant for grant, misfits in allowing if not misfits), key=_cheapest_first)
    objections = [
        Reason(Code.BLOCK_GRANT_UNCLEAR, f"Grant {id} may forbid this call, part of which could not be read.")
        for id in sorted(grant.id for grant in unclear)
    ]
    if "amount" in attempt.operation.unreadable:
        objections.append(Reason(Code.AMOUNT_UNREADABLE, "The amount is negative, missing or not a clear number."))
    unmet, met, relied_on = _checks(facts, matching)
    objections += [*unmet, *(Reason(Code.HOST_OBJECTS, why) for why in facts.objections)]
    basis, needs_grant = _basis(facts, relied_on or matching[:1])
    if basis is None:
        objections += _no_grant(allowing, attempt)
    advice = [rule_reason(rule) for rule in facts.rules if rule.level is Action.WARN]
    advice += [_reason(Code.RULE_EXEMPT, id, "does not apply", Basis.EXEMPTION) for id in facts.exempted]
    if objections or basis is None:
        return Ruling(Verdict.VERIFY_FIRST, (*objections, *advice), approvable=True)
    return Ruling(Verdict.ALLOW, (basis, *met, *advice), spends=tuple(relied_on or matching[:needs_grant]))


def is_answered(shown: Iterable[Reason], ruling: Ruling) -> bool:
    return ruling.verdict is Verdict.ALLOW or covers(shown, (*ruling.reasons, *ruling.beneath))


def covers(shown: Iterable[Reason], reasons: Iterable[Reason]) -> bool:
    """Whether a yes to the reasons that were shown answers all of these. Mere remarks need no answer."""
    seen = {(reason.code, reason.memory_id) for reason in shown}
    # Who overrides a rule has also answered its milder form, and has let the call run without a grant.
    for rule_id in [rule_id for code, rule_id in seen if code == Code.RULE_BLOCKS]:
        seen |= {(Code.RULE_NEEDS_CHECK, rule_id), (Code.NO_GRANT, None)}
    return all((reason.code, reason.memory_id) in seen or reason.code in _REMARKS for reason in reasons)


def quoting(reasons: Iterable[Reason], rule_texts: Mapping[str, str]) -> tuple[Reason, ...]:
    """The reasons with their rules' words. `decide` leaves those out, since its reasons are kept in the trail."""
    return tuple(
        replace(reason, message=f'{reason.message} It says: "{" ".join(rule_texts[str(reason.memory_id)].split())}"')
        if reason.code.startswith("rule_") and reason.memory_id in rule_texts
        else reason
        for reason in reasons
    )


def _misfits(grant: Grant, attempt: Attempt) -> list[str]:
    """The fields that differ. Of a grant for another tool or agent, there is no need to know more."""
    found = differences(grant, attempt)
    first = next(found, None)
    return [] if first is None else [first] if first in _WHOSE else [first, *found]


def _cheapest_first(grant: Grant) -> tuple[bool, float, str]:
    """Spend nothing if a grant without limits fits; else spend the one that ends soonest."""
    limited = grant.uses is not None or grant.max_total is not None
    return limited, grant.expires_at.timestamp() if grant.expires_at else float("inf"), grant.id


def _checks(facts: Facts, matching: Sequence[Grant]) -> tuple[list[Reason], list[Reason], list[Grant]]:
    """The checks that secrets and rules demand: those unmet, those met, and the grants that met them."""
    unmet, met = [], []
    relied_on: list[Grant] = []
    demands = [({s.handle, s.memory_id}, _secret_reason(s), False) for s in facts.secrets if s.memory_id]
    for rule in (rule for rule in facts.rules if rule.level is Action.VERIFY_FIRST):
        if rule.doubted and rule.basis is Basis.TRIGGER:
            unmet.append(rule_reason(rule))  # Had its trigger the facts, it might block, which no check would lift.
        else:
            any_will_do = not rule.doubted and asks_only_for_a_grant(rule.revision.text)
            demands.append(({rule.revision.id}, rule_reason(rule), any_will_do))
    for names, objection, any_grant_will_do in demands:
        grant = next((g for g in (*relied_on, *matching) if any_grant_will_do or names.intersection(g.satisfies)), None)
        note = objection.memory_id
        if names & facts.satisfied:
            met.append(Reason(Code.SATISFIED_BY_HOST, f"The host has made the check for note {note}.", note))
        elif grant:
            met.append(Reason(Code.SATISFIED_BY_GRANT, f"Grant {grant.id} answers for note {note}.", note))
            relied_on += [] if grant in relied_on else [grant]
        else:
            unmet.append(objection)
    unmet += [
        Reason(Code.UNKNOWN_HANDLE, f"{secret.handle} is not a handle of this namespace, and will not be resolved.")
        for secret in facts.secrets
        if not secret.memory_id
    ]
    return unmet, met, relied_on


def rule_reason(rule: AppliedRule) -> Reason:
    if rule.level is Action.BLOCK:
        code, predicate = Code.RULE_BLOCKS, "forbids this"
    elif rule.level is Action.WARN:
        code, predicate = Code.RULE_WARNS, "advises on this"
    else:
        code = Code.RULE_NEEDS_CHECK
        predicate = "may forbid this, so it needs a check" if rule.doubted else "demands a check"
    return _reason(code, rule.revision.id, predicate, rule.basis, rule.remark)


def _reason(code: Code, rule_id: str, predicate: str, basis: Basis, remark: str = "") -> Reason:
    how = ". The judge matched it" if basis is Basis.JUDGE else f", {_BASES[basis]}"
    return Reason(code, f"Rule {rule_id} {predicate}{how}. {remark}".rstrip(), rule_id, basis.value)


def _block_reason(grant: Grant) -> Reason:
    terms = [f'{name} "{value}"' for name in _BLOCKED_FIELDS if (value := getattr(grant, name)) is not None]
    what = f"calls with {' and '.join(terms)}" if terms else "every call"
    return Reason(Code.BLOCK_GRANT, f"Grant {grant.id} forbids {what}.")


def _secret_reason(secret: Secret) -> Reason:
    if secret.pasted:
        return Reason(Code.SECRET_IN_ARGUMENTS, f"The arguments hold the value of {secret.handle}.", secret.memory_id)
    return Reason(Code.HANDLE_IN_ARGUMENTS, f"The call would release {secret.handle} to the tool.", secret.memory_id)


def _basis(facts: Facts, grants: Sequence[Grant]) -> tuple[Reason | None, bool]:
    """Why the call may run if nothing objects, and whether that takes a grant."""
    is_read = facts.attempt.operation.action_type is ActionType.READ
    if is_read and not facts.reads_need_grants:
        return Reason(Code.READ, "The call only reads."), False
    if grants:
        return Reason(Code.ALLOW_GRANT, f"Grant {grants[0].id} covers this call."), True
    if facts.allow_unmatched and not is_read:
        return Reason(
            Code.UNMATCHED_ALLOWED, "No grant covers this call, and the store leaves those to its host."
        ), False
    return None, False


def _no_grant(grants: Sequence[tuple[Grant, list[str]]], attempt: Attempt) -> list[Reason]:
    reasons = [Reason(Code.NO_GRANT, f"No grant covers this call ({attempt.operation.action_type}).")]
    # A grant for another tool or agent is no near miss while one for this tool and agent exists.
    if grants:
        nearest, _ = min(grants, key=lambda pair: (pair[1][0] in _WHOSE, len(pair[1]), pair[0].id))
        id, names = nearest.id, differences(nearest, attempt)
        how = " and ".join(_DIFFERENCES.get(name, f"differs in {name}") for name in names)
        reasons.append(Reason(Code.NEAREST_GRANT, f"The nearest grant, {id}, {how}."))
    return reasons
