"""Reconciliations in a store: refusals, dates, namespaces and erasure."""

import pytest

import heedful
from heedful import InputError, NotFoundError, RefusedError


@pytest.fixture
def pair(store):
    store.remember("The aim is a faster checkout", id="task", at="2030-01-05")
    store.remember("Checkout now takes one second", id="done", at="2030-01-10")
    return store


def relate(store, **changes):
    usual = {"a": "done", "b": "task", "relationship": "completes", "authority": "ledger", "at": "2030-01-10"}
    return store.reconcile(**usual | changes)


def hint(store, as_of=None):
    found = store.recall("checkout", frame="task", as_of=as_of).frame
    assert found == store.frame("task", as_of=as_of).frame
    return found.hint


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"id": "r1", "b": "done"}, RefusedError, "is taken"),
        ({"a": "nobody", "b": "nobody"}, InputError, "with itself"),
        ({"a": "nobody"}, NotFoundError, "no note 'nobody'"),
        ({"b": "nobody", "at": "2020-01-01"}, NotFoundError, "no note 'nobody'"),
        ({"at": "2030-01-09", "authority": ""}, RefusedError, "earlier than note done"),
        ({"authority": "  "}, InputError, "authority is empty"),
        ({"relationship": "correspondence", "resolves": True}, InputError, "resolves nothing"),
        ({"relationship": "causes"}, InputError, "same_event, completes, correspondence"),
        ({"source": "agent"}, RefusedError, "cannot claim"),
        ({"source": "external", "authority": " author-merge"}, RefusedError, "cannot claim"),
        ({"authority": None}, InputError, "must be a string"),
        ({"authority": "x" * 600}, InputError, "limit"),
        ({"resolves": "false"}, InputError, "true or false"),
        ({"at": "yesterday"}, InputError, "ISO"),
        ({"id": ""}, InputError, "empty"),
    ],
)
def test_a_refusal_names_its_cause_and_stores_nothing(pair, changes, error, message):
    first = relate(pair, id="r1")
    with pytest.raises(error, match=message):
        relate(pair, **changes)
    assert pair.reconciliations() == [first]


def test_a_credential_is_not_kept_as_a_name(pair, token):
    for name in ("id", "authority"):
        with pytest.raises(InputError, match="credential") as raised:
            relate(pair, **{name: token})
        assert token not in str(raised.value)


def test_defaults(pair, clock):
    loose = pair.reconcile("done", "task", "correspondence", authority="ledger")
    assert (loose.at, loose.resolves, hint(pair)) == (clock.now, False, "unknown")
    firm = pair.reconcile("done", "task", "same_event", authority="ledger")
    assert (firm.resolves, pair.frame("task").frame.basis) == (True, firm.id)


def test_a_bare_date_is_not_earlier_than_a_note_of_that_day(store, clock):
    store.remember_many([{"text": "The aim is a faster checkout", "id": "task"}, {"text": "It is done", "id": "done"}])
    assert relate(store, at=clock.now.date()).at == clock.now
    assert hint(store) == hint(store, clock.now.date()) == "corroborated"


def test_a_repeat_or_an_update_does_not_move_a_notes_date(pair):
    pair.remember("The aim is a faster checkout", at="2030-06-01")
    pair.remember("Checkout now takes half a second", id="done", at="2030-06-01")
    relate(pair)
    assert hint(pair) == "corroborated"


def test_a_reconciliation_dated_ahead_does_not_hold_yet(pair):
    relate(pair, at="2040-01-01")
    assert [hint(pair), hint(pair, "2029-01-01"), hint(pair, "2040-01-01")] == ["stale", "stale", "corroborated"]


def test_notes_dated_ahead_need_a_date(store):
    store.remember_many([{"text": f"The {name} note", "id": name, "at": "2040-01-01"} for name in ("task", "done")])
    with pytest.raises(RefusedError, match="2040-01-01"):
        relate(store, at=None)


ENDINGS = {
    "retract": lambda store, note_id, at: store.retract(note_id, at=at),
    "supersede": lambda store, note_id, at: store.remember("The plan has changed", supersedes=note_id, at=at),
    "contradict": lambda store, note_id, at: store.remember("That is untrue", contradicts=[note_id], at=at),
}


@pytest.mark.parametrize("how", ENDINGS)
@pytest.mark.parametrize("note_id", ["task", "done"])
def test_an_event_undoes_a_frame_from_its_date(pair, how, note_id):
    relate(pair)
    ENDINGS[how](pair, note_id, "2030-02-01")
    assert [hint(pair, "2030-01-31"), hint(pair, "2030-02-01"), hint(pair)] == ["corroborated", "stale", "stale"]


def test_a_note_that_had_ended_can_still_be_retracted_out_of_a_frame(pair):
    ENDINGS["supersede"](pair, "task", "2030-01-07")
    relate(pair)
    assert hint(pair) == "corroborated"
    pair.retract("task", at="2030-02-01")
    assert (hint(pair), pair.get("task").status) == ("stale", "superseded")


@pytest.mark.parametrize(
    ("change", "after"),
    [
        ({"contradicts": ["task"]}, "conflicting"),
        ({"project": "atlas"}, "unknown"),
        ({"valid_until": "2030-01-31"}, "stale"),
    ],
)
def test_as_of_reads_the_revision_of_that_time(pair, change, after):
    relate(pair)
    pair.remember("Checkout now takes nine seconds", id="done", at="2030-02-01", **change)
    assert [hint(pair, "2030-01-31"), hint(pair)] == ["corroborated", after]


def test_the_last_valid_day_counts(pair):
    pair.remember("The aim is a faster checkout", id="task", at="2030-01-05", valid_until="2030-03-01")
    relate(pair)
    assert [hint(pair, "2030-03-01"), hint(pair, "2030-03-02")] == ["corroborated", "stale"]


def test_authorities_are_the_hosts_to_choose(pair, url, clock):
    relate(pair, authority="ci")
    assert hint(pair) == "weak"
    with heedful.open(url, clock=clock, corroborating_authorities=["ci"], cross_project_authorities=["lead"]) as own:
        assert hint(own) == "corroborated"
        own.remember("Checkout moved", id="far", project="atlas", at="2030-01-01")
        relate(own, b="far", authority="author-merge")
        assert own.frame("far").frame.hint == "unknown"
        relate(own, b="far", authority="lead")
        assert own.frame("far").frame.hint == "weak"
        for authority in ("ci", "lead"):
            with pytest.raises(RefusedError, match="cannot claim"):
                relate(own, authority=authority, source="agent")


def test_an_agents_claim_gains_nothing_when_that_name_is_trusted_later(pair, url, clock):
    pair.remember("Checkout moved", id="far", project="atlas", at="2030-01-01")
    relate(pair, authority="ci", source="agent")
    relate(pair, b="far", authority="ci", source="agent")
    with heedful.open(url, clock=clock, corroborating_authorities="ci", cross_project_authorities="ci") as own:
        assert (hint(own), own.frame("far").frame.hint) == ("weak", "unknown")


@pytest.mark.parametrize("note_id", ["task", "done"])
def test_forgetting_a_note_erases_its_reconciliations_and_no_others(pair, note_id):
    pair.remember_many([{"text": f"Spare {name}", "id": name, "at": "2030-01-01"} for name in "xy"])
    relate(pair)
    kept = relate(pair, a="x", b="y")
    pair.forget(note_id)
    pair.remember("Another checkout note", id=note_id)
    assert (pair.reconciliations(), hint(pair)) == ([kept], "unknown")


def test_a_namespace_sees_its_ancestors_reconciliations_and_no_others(pair):
    child, sibling = pair.namespace(("default", "ana")), pair.namespace(("default", "bo"))
    weak, firm = relate(pair, id="r1", authority="notes"), relate(child, id="r2")
    assert [hint(child), hint(pair), hint(sibling)] == ["corroborated", "weak", "weak"]
    assert (child.reconciliations("task"), child.reconciliations(inherited=False)) == ([weak, firm], [firm])
    ENDINGS["contradict"](child, "done", "2030-02-01")
    assert [hint(child), hint(pair)] == ["stale", "weak"]
    sibling.remember("My own checkout task", id="task")
    assert hint(sibling) == "unknown"
    with pytest.raises(NotFoundError):
        relate(pair.namespace("stranger"))


@pytest.mark.parametrize("what", [{"id": "task"}, {"everything": True}])
def test_an_ancestors_erasure_reaches_a_descendants_reconciliations(pair, what):
    child = pair.namespace(("default", "ana"))
    relate(child)
    pair.forget(**what)
    assert child.reconciliations() == []
