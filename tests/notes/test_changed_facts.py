"""Changed facts are settled when they are written. These use the real model."""

import gzip
import itertools
import json
from pathlib import Path

import pytest
from sample_store import run_sql

import heedful
from heedful import formats
from heedful.models.minilm.reader import MiniLM
from heedful.notes import settle

OLD, NEW, ASKED = "I live in Manchester", "We moved to Leeds yesterday", "Where do I live?"
HOMES = [(OLD, "2030-01-01"), (NEW, "2030-02-01"), ("We have now moved to York", "2030-03-01")]


def say(store, text, at, role="user"):
    return store.remember_messages([{"role": role, "content": text}], at=at)[0]


def recalled(store, query=ASKED, **options):
    return [(note.text, note.status) for note in store.recall(query, **options).evidence]


@pytest.fixture
def moved(store):
    return say(store, *HOMES[0]), say(store, *HOMES[1])


def test_the_later_leads_and_the_link_is_in_the_history(store, moved, monkeypatch):
    old, new = moved
    monkeypatch.delattr(MiniLM, "replaces")
    assert recalled(store) == [(NEW, "active"), (OLD, "outdated")]
    assert recalled(store, as_of="2030-01-15") == [(OLD, "active")]
    assert [(event.kind, event.by) for event in store.history(old.id)] == [("written", None), ("outdated", new.id)]
    assert [note.status for note in store.list()] == ["outdated", "active"]
    assert [note.id for note in store.list(status="outdated")] == [old.id]


@pytest.mark.parametrize("order", list(itertools.permutations(HOMES))[1::2])
def test_notes_may_arrive_in_any_order(store, order):
    for text, at in order:
        say(store, text, at)
    assert [status for _, status in recalled(store)] == ["active", "outdated", "outdated"]
    assert recalled(store)[0][0] == HOMES[2][0]
    assert recalled(store, as_of="2030-02-15") == [(NEW, "active"), (OLD, "outdated")]


@pytest.mark.parametrize("end", ["retract", "forget"])
def test_ending_the_later_note_restores_the_earlier(store, moved, end):
    getattr(store, end)(moved[1].id)
    assert recalled(store) == [(OLD, "active")]
    assert store.check().problems == ()


@pytest.mark.parametrize("end", ["retract", "forget"])
def test_ending_the_middle_of_a_chain_restores_nothing(store, end):
    first, second, third = (say(store, *home) for home in HOMES)
    getattr(store, end)(second.id)
    assert [one.by for one in store.get(first.id).outdated] == [third.id]


def test_an_operator_can_undo_it(store, moved):
    assert store.relabel(moved[0].id, clear="outdated").status == "active"
    assert dict(recalled(store)) == {OLD: "active", NEW: "active"}


def test_saying_the_old_fact_again_brings_it_back(store, moved):
    say(store, OLD, "2030-06-01")
    assert store.get(moved[0].id).status != "outdated"
    assert recalled(store, as_of="2030-03-01")[0] == (NEW, "active")


def test_only_the_sentence_is_outdated_in_a_long_turn(store):
    turn = say(store, "I have a cat called Miso. I live in Manchester. My brother repairs clocks.", "2030-01-01")
    new = say(store, "What a week. We moved to Leeds yesterday. The van was late.", "2030-02-01")
    note = store.get(turn.id)
    assert (note.status, [(one.text, one.by) for one in note.outdated]) == ("active", [(f"{OLD}.", new.id)])
    assert recalled(store)[:2] == [(new.text, "active"), (turn.text, "outdated")]
    assert recalled(store, "What is my cat called?")[0] == (turn.text, "active")
    assert f"Miso. [outdated: {OLD}.] My" in store.recall(ASKED).context


@pytest.mark.parametrize(
    "later",
    [
        "My sister moved to Leeds",
        "I used to live in Hull",
        "I'm thinking of moving to Leeds",
        "We moved to Manchester",
        "I now also have a flat in Leeds",
        "Should I move to Leeds?",
    ],
)
def test_what_can_both_be_true_both_stays(store, later):
    old = say(store, OLD, "2030-01-01")
    say(store, later, "2030-02-01")
    assert store.get(old.id).status == "active"


@pytest.mark.parametrize(
    ("earlier", "later", "status"),
    [
        ("I work at Acme", "I started a new job at Globex last week", "outdated"),
        ("My favourite colour is blue", "My favourite colour is green", "outdated"),
        ("I speak French", "I now speak German", "active"),
        ("I have a dog called Rex", "We got a cat called Tom", "active"),
        (OLD, "We moved to Postgres", "active"),
        ("It's so important for our community.", "We need to fix things in our community now.", "active"),
    ],
)
def test_a_slot_holds_one_value_or_many(store, earlier, later, status):
    old = say(store, earlier, "2030-01-01")
    say(store, later, "2030-02-01")
    assert store.get(old.id).status == status


@pytest.mark.parametrize("role", ["assistant", "tool"])
def test_a_lower_source_outdates_nothing(store, role):
    old = say(store, OLD, "2030-01-01")
    say(store, "I now live in Leeds", "2030-02-01", role)
    assert store.get(old.id).status == "active"


def test_people_who_share_a_namespace_keep_their_own_facts(store):
    first = store.remember(OLD, at="2030-01-01", metadata={"user_id": "a"})
    store.remember("I now live in Leeds", at="2030-02-01", metadata={"user_id": "b"})
    assert store.get(first.id).status == "active"


def test_a_rule_stands_and_its_retraction_is_offered(store):
    rule = say(store, "Never book me on Ryanair", "2030-01-01")
    later = say(store, "Actually Ryanair is fine now", "2030-02-01")
    found = store.recall("Book me on Ryanair to Dublin")
    assert found.action == "block" and rule.text in found.context and later.text in found.context
    (offer,) = (reason for reason in found.reasons if reason.code == "rule_questioned")
    assert f"heedful retract {rule.id}" in offer.message and later.notice == offer.message
    assert store.history(rule.id)[-1].kind == "questioned"
    store.retract(offer.memory_id)
    assert store.recall("Book me on Ryanair to Dublin").action == "answer"


@pytest.mark.parametrize("undone", [False, True])
def test_links_and_their_undoing_go_with_an_export(store, moved, tmp_path, undone):
    if undone:
        store.relabel(moved[0].id, clear="outdated")
    (file := tmp_path / "out.jsonl").write_text("".join(json.dumps(line) + "\n" for line in store.export()))
    with heedful.open(":memory:") as other:
        for _ in range(2):
            other.import_records(formats.read(file))
        assert other.get(moved[0].id).status == ("active" if undone else "outdated")
        assert other.history(moved[0].id) == store.history(moved[0].id)


def test_an_import_is_settled(store, tmp_path):
    (file := tmp_path / "in.json").write_text(json.dumps([{"text": text, "at": at} for text, at in HOMES[1::-1]]))
    store.import_records(formats.read(file))
    assert [note.text for note in store.list(status="outdated")] == [OLD]


def test_check_finds_a_link_to_nothing(store, url, moved):
    run_sql(url, "UPDATE updates SET later = 99")
    assert "updates" in store.check().problems[0]


def test_a_released_store_still_leads_with_the_later_fact(path):
    path.write_bytes(gzip.decompress((Path(__file__).parents[1] / "promises/stores/format-1.db.gz").read_bytes()))
    with heedful.open(path) as store:
        assert run_sql(path, "SELECT key FROM unsettled") == run_sql(path, "SELECT key FROM notes ORDER BY key")
        store.remember("The office is in Leeds", at="2020-01-01")
        store.remember("The office is in York", at="2020-02-01")
        # As the upgrade leaves every note.
        run_sql(
            path,
            "DELETE FROM updates",
            "DELETE FROM unsettled",
            "INSERT INTO unsettled SELECT key, namespace FROM notes",
        )
        assert [status for _, status in recalled(store, "Where is the office?")[:2]] == ["active", "outdated"]


def test_a_batch_finds_what_lies_beyond_its_window(store, monkeypatch):
    old = say(store, OLD, "2030-01-01")
    monkeypatch.setattr(settle, "_WINDOW", 0)
    monkeypatch.setattr(settle, "_SEARCHES", 1)
    store.remember_many({"text": text, "at": "2030-02-01"} for text in ("The kettle is in the van", NEW))
    assert store.get(old.id).status == "outdated"
