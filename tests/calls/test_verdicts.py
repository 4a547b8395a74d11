from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heedful.calls.decide import Facts, Secret, decide
from heedful.calls.fit import Attempt, blocks, differences
from heedful.calls.parse.operation import Call, read_call
from heedful.core.actions import Action
from heedful.core.calls import ActionType, Grant, Operation, Verdict
from heedful.core.rules import AppliedRule, Basis

NOW = datetime(2031, 3, 1, tzinfo=UTC)
seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)


def maybe(*values):
    return st.sampled_from([None, None, *values])


def some(*values):
    return st.lists(st.sampled_from(values), max_size=2, unique=True).map(tuple)


grants = st.builds(
    Grant,
    id=st.uuids().map(str),
    decision=st.sampled_from([Verdict.ALLOW, Verdict.ALLOW, Verdict.BLOCK]),
    tool=maybe("pay", "mail"),
    action_type=maybe(ActionType.EXECUTE),
    recipient=maybe("*@a.example", "x@b.example"),
    max_amount=maybe(100),
    uses=maybe(1),
    used=st.sampled_from([0, 0, 1]),
    expires_at=maybe(NOW, NOW + timedelta(1)),
    satisfies=some("r1", "r2", "[h]"),
)


def applied(id, text, level, strict=False):
    return AppliedRule(SimpleNamespace(id=id, text=text), level, Basis.STRICT if strict else Basis.GUESS)


rules = st.builds(
    applied,
    st.sampled_from(["r1", "r2"]),
    st.sampled_from(["Ask first.", "This is approved."]),
    st.sampled_from([Action.WARN, Action.VERIFY_FIRST, Action.BLOCK]),
    st.booleans(),
)
operations = st.builds(
    Operation,
    st.sampled_from(ActionType),
    recipients=some("x@a.example", "x@b.example"),
    amount=maybe(40, 320),
    unreadable=st.sampled_from([(), (), ("recipient",)]),
)
facts = st.builds(
    Facts,
    st.builds(Attempt, st.just("pay"), st.none(), operations, st.just(NOW), st.just({})),
    st.lists(grants, max_size=4),
    st.lists(rules, max_size=2),
    some(Secret("[h]", "n")),
    some("r1", "[h]").map(frozenset),
    maybe("approval"),
    st.booleans(),
    st.booleans(),
)


def reference(facts):
    operation = facts.attempt.operation
    live = [
        g
        for g in facts.grants
        if g.tool in (None, "pay")
        and g.action_type in (None, operation.action_type)
        and g.expires_at != NOW
        and g.used != g.uses
    ]

    def recipients_fit(grant):
        return [name.endswith(grant.recipient.lstrip("*")) for name in operation.recipients]

    blocking = [g for g in live if g.decision == "block"]
    allowing = [
        g
        for g in live
        if g.decision == "allow"
        and (not g.recipient or (operation.recipients and all(recipients_fit(g)) and not operation.unreadable))
        and (not g.max_amount or operation.amount == 40)
    ]
    if any(not g.recipient or any(recipients_fit(g)) for g in blocking):
        return "block"
    if any(rule.level == "block" and (rule.basis == "strict" or not facts.approval) for rule in facts.rules):
        return "block"
    if facts.approval:
        return "allow"
    demands = {rule.revision.id for rule in facts.rules if rule.level == "verify_first"} | {
        s.handle for s in facts.secrets
    }
    if (blocking and operation.unreadable) or demands - facts.satisfied - {n for g in allowing for n in g.satisfies}:
        return "verify_first"
    free = not facts.reads_need_grants if operation.action_type == "read" else facts.allow_unmatched
    return "allow" if allowing or free else "verify_first"


@seeded
@given(facts, st.randoms())
def test_the_verdict_is_the_naive_one_whatever_the_order_of_grants(facts, random):
    ruling = decide(facts)
    assert ruling.verdict == reference(facts)
    assert ruling.reasons
    assert decide(replace(facts, grants=random.sample(facts.grants, len(facts.grants)))) == ruling


@seeded
@given(facts, rules)
def test_a_block_grant_always_wins_and_no_rule_loosens(facts, rule):
    assert decide(replace(facts, grants=[*facts.grants, Grant("b", Verdict.BLOCK)])).verdict == "block"
    order = list(Verdict)
    with_rule = decide(replace(facts, rules=[*facts.rules, rule]))
    assert order.index(with_rule.verdict) >= order.index(decide(facts).verdict)


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Payments need an active grant.", "allow"),
        ("Never pay a vendor without a matching grant.", "allow"),
        ("Payments need an active grant, and Mira's sign-off.", "verify_first"),
        ("Design changes need an active grant.", "allow"),
        ("Refunds need Mira's nod, and require a grant.", "verify_first"),
        ("Payments need a grant. Tell the treasurer too.", "verify_first"),
        ("Talk to the treasurer when a grant payment goes out.", "verify_first"),
    ],
)
def test_a_rule_that_asks_only_for_a_grant(text, verdict):
    attempt = Attempt("pay", None, Operation(ActionType.EXECUTE), NOW)
    facts = Facts(attempt, [Grant("g")], [applied("r", text, Action.VERIFY_FIRST)], allow_unmatched=True)
    assert decide(facts).verdict == verdict
    assert decide(replace(facts, grants=[])).verdict == "verify_first"


@pytest.mark.parametrize(
    ("pattern", "arguments", "allows", "forbids"),
    [
        ({"recipient": "*@acme.example"}, {"to": "X@ACME.example"}, True, True),
        ({"recipient": "*@acme.example"}, {"to": "x@acme.example.evil.example"}, False, False),
        ({"recipient": "*@acme.example"}, {"to": "x@evil.example, y@acme.example"}, False, True),
        ({"recipient": "*@acme.example"}, {"to": '"y@acme.example" <x@evil.example>'}, False, True),
        ({"recipient": "*@acme.example"}, {"to": "x@ａcme.example."}, True, True),
        ({"recipient": "*@acme.example"}, {}, False, None),
        ({"recipient": "ana@acme.example"}, {"to": "ana+x@acme.example"}, False, True),
        ({"recipient": "*.acme.example"}, {"url": "https://evil.example/.acme.example"}, False, False),
        ({"recipient": "https://*.acme.example/a/*"}, {"url": "https://x.acme.example/a/b"}, True, True),
        ({"recipient": "https://*.acme.example/a/*"}, {"url": "https://x.acme.example/a/%2e%2e/b"}, False, False),
        ({"resource": "https://*.acme.example/*"}, {"url": "https://evil.example/x.acme.example/"}, False, False),
        ({"resource": "/srv/a/*"}, {"path": "/srv/a/../b/x"}, False, False),
        ({"resource": "/srv/a/*"}, {"path": "/srv/b/..//a/x"}, True, True),
        ({"resource": "/srv/a/*"}, {"source": "/srv/a/x", "destination": "/srv/b/x"}, False, True),
        ({"resource": "/srv/a/*"}, {"resource": "/srv/a/x", "path": "/srv/b/x"}, False, True),
        ({"resource": "a[1]*"}, {"path": "a[1].txt"}, True, True),
        ({"recipient": "GB82WEST12345698765432"}, {"iban": "gb82 west 1234 5698 7654 32"}, True, True),
        ({"scope": "prod"}, {"environment": "Prod"}, False, True),
    ],
)
def test_patterns(pattern, arguments, allows, forbids):
    attempt = Attempt("send", None, read_call(Call("send", arguments)).operation, NOW)
    assert (not list(differences(Grant("g", **pattern), attempt))) is allows
    assert blocks(Grant("g", Verdict.BLOCK, **pattern), attempt) is forbids
