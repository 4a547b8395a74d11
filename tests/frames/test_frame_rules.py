"""The pure functions: check order, precedence and actions."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import combinations, product

import pytest

from heedful import InputError, NotFoundError, RefusedError
from heedful.core.frames import FramePolicy, FrameSettings, Reconciliation, Relationship, Stakes
from heedful.core.notes import EventKind, Source
from heedful.frames.decide import Link, Party, check_addition, gate, resolve

USUAL = FrameSettings()
TASK = Party("task")


def day(number):
    return datetime(2030, 1, number, tzinfo=UTC)


def link(id="r1", other=None, **changes):
    record = Reconciliation(id, "other", "task", Relationship.COMPLETES, "ledger", day(10), True)
    return Link(replace(record, **changes), Party("other", **other or {}), TASK)


def frame(*links, settings=USUAL, **stakes):
    return gate(TASK, links, day(20), Stakes(**stakes), settings).frame


# In the order of the checks: what each changes in the reconciliation and in the other note.
CHECKS = [
    ("correspondence_only", {"resolves": False}, {}),
    ("invalidated", {"at": day(21)}, {}),
    ("conflict", {}, {"contradicts": ("task",)}),
    ("cross_scope", {}, {"project": "atlas"}),
    ("stale", {}, {"valid_until": day(15)}),
    ("invalidated", {}, {"events": ((day(15), EventKind.RETRACTED),)}),
    ("resolved", {}, {}),
]


@pytest.mark.parametrize(("first", "later"), list(combinations(CHECKS, 2)))
def test_the_first_check_that_applies_decides(first, later):
    both = link(other=first[2] | later[2], **first[1] | later[1])
    assert resolve(both, day(20), USUAL).resolution == first[0]


@pytest.mark.parametrize("kind", [EventKind.RETRACTED, EventKind.SUPERSEDED, EventKind.CONTRADICTED])
@pytest.mark.parametrize(
    ("date", "expected"),
    [(9, "resolved"), (10, "resolved"), (11, "invalidated"), (20, "invalidated"), (21, "resolved")],
)
def test_an_event_counts_after_the_standpoint_and_up_to_as_of(kind, date, expected):
    one = link(other={"events": ((day(date), kind),)})
    assert resolve(one, day(20), USUAL).resolution == expected
    assert resolve(Link(one.reconciliation, one.b, one.a), day(20), USUAL).resolution == expected


@pytest.mark.parametrize(
    "one",
    [
        link(other={"valid_until": day(20)}),
        link(at=day(20)),
        link(other={"contradicts": ("third",)}),
        link(other={"events": ((day(15), EventKind.UPDATED),)}),
        link(other={"project": "atlas"}, authority="author-merge"),
    ],
)
def test_what_comes_close_to_a_check_still_resolves(one):
    assert resolve(one, day(20), USUAL).resolution == "resolved"


GIVING = {
    "conflicting": {"other": {"contradicts": ("task",)}},
    "stale": {"other": {"valid_until": day(15)}},
    "corroborated": {},
    "weak": {"authority": "agent:planner"},
    "unknown": {"other": {"project": "atlas"}},
}


@pytest.mark.parametrize(("winner", "loser"), list(combinations(GIVING, 2)))
@pytest.mark.parametrize("ids", [("r1", "r2"), ("r2", "r1")])
def test_precedence_does_not_depend_on_ids(winner, loser, ids):
    found = frame(link(ids[1], **GIVING[loser]), link(ids[0], **GIVING[winner]))
    assert (found.hint, found.basis) == (winner, ids[0])


def test_the_basis_is_the_first_by_id_that_gave_the_hint():
    assert frame(link("r2"), link("r10"), link("r0", authority="agent:x")).basis == "r10"
    assert frame().basis is None
    assert frame(link(resolves=False)).basis is None


@pytest.mark.parametrize(("consequential", "needs_memory", "acceptable"), list(product([False, True], repeat=3)))
def test_the_stakes_matter_only_where_nothing_is_known(consequential, needs_memory, acceptable):
    stakes = {"consequential": consequential, "needs_memory": needs_memory, "abstention_acceptable": acceptable}
    unknown = "abstain" if acceptable else "request_more_evidence" if consequential and needs_memory else "query_only"
    actions = [frame(link(**changes), **stakes).action for changes in GIVING.values()]
    assert actions == ["query_only", "query_only", "hard_frame", "soft_frame", unknown]
    assert frame(**stakes).action == unknown
    assert (frame(**stakes).missing is None) == (unknown == "query_only")


@pytest.mark.parametrize("relationship", list(Relationship))
@pytest.mark.parametrize("beside", [[], [link("r2", **GIVING["unknown"])]])
@pytest.mark.parametrize("stakes", [{"consequential": True}, {"abstention_acceptable": True}])
def test_correspondence_only_evidence_never_ends_in_a_refusal(relationship, beside, stakes):
    found = frame(link(relationship=relationship, resolves=False), *beside, **stakes)
    assert (found.hint, found.action) == ("unknown", "query_only")


def test_a_correspondence_does_not_weaken_better_evidence():
    assert frame(link(resolves=False), link("r2")).action == "hard_frame"


def test_always_soft_keeps_the_hint_and_changes_every_action():
    soft = FrameSettings(FramePolicy.ALWAYS_SOFT)
    for hint, changes in GIVING.items():
        found = frame(link(**changes), settings=soft, abstention_acceptable=True)
        assert (found.hint, found.action, found.missing) == (hint, "soft_frame", None)


def test_the_refusals_come_in_order():
    new = Reconciliation("r1", "a", "a", Relationship.CORRESPONDENCE, " ", day(1), True, Source.AGENT)
    a, b, taken = Party("a", day(5)), None, True

    def refused(error, message):
        with pytest.raises(error, match=message):
            check_addition(new, a, b, USUAL, id_taken=taken)

    refused(RefusedError, "is taken")
    taken = False
    refused(InputError, "with itself")
    new = replace(new, b="b")
    refused(NotFoundError, "no note 'b'")
    b = Party("b", date=None)
    refused(RefusedError, "earlier than note a")
    new = replace(new, at=day(5))
    refused(InputError, "authority is empty")
    new = replace(new, authority="ledger")
    refused(InputError, "resolves nothing")
    new = replace(new, resolves=False)
    refused(RefusedError, "cannot claim")
    check_addition(replace(new, authority="agent:planner"), a, b, USUAL, id_taken=False)
