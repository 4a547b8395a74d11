import dataclasses
import json

import pytest

import heedful
from heedful import NotFoundError, RefusedError


def ids(notes):
    return [note.id for note in notes]


def test_a_note_outlasts_the_process_that_wrote_it(url):
    with heedful.open(url) as store:
        note = store.remember("The ferry leaves from the north pier", metadata={"tags": ["travel"], "stars": 4})
    with heedful.open(url) as store:
        assert store.get(note.id) == note
        assert ids(store.recall("where does the ferry leave from?").evidence) == [note.id]


def test_an_unknown_id_is_none_and_has_no_history(store):
    assert store.get("nothing") is None
    assert store.history("nothing") == []


def test_results_are_frozen_and_turn_into_json(store):
    note = store.remember("The ferry leaves from the north pier")
    recall = store.recall("ferry")
    with pytest.raises(dataclasses.FrozenInstanceError):
        note.text = "changed"
    assert json.loads(json.dumps(recall.to_dict()))["evidence"][0] == note.to_dict()


def test_the_same_text_twice_is_one_note_and_its_time_moves_up(store):
    first = store.remember("Bins go out on Tuesday", at="2030-01-01", metadata={"room": "yard"})
    second = store.remember("Bins go out on Tuesday", at="2030-06-01")
    third = store.remember("Bins go out on Tuesday", at="2029-01-01")
    assert first.id == second.id == third.id
    assert third.at.date().isoformat() == "2030-06-01"
    assert third.metadata == {"room": "yard"}
    assert len(list(store.list())) == 1


def test_an_id_updates_the_note_and_keeps_its_history(store, clock):
    store.remember("The kiln is fired on Mondays", id="kiln")
    clock.advance(days=1)
    store.remember("The kiln is fired on Thursdays", id="kiln")
    assert [note.text for note in store.recall("when is the kiln fired?").evidence] == [
        "The kiln is fired on Thursdays"
    ]
    assert [(event.kind, event.text) for event in store.history("kiln")] == [
        ("written", "The kiln is fired on Mondays"),
        ("updated", "The kiln is fired on Thursdays"),
    ]


def test_remember_many_is_all_or_nothing(store):
    with pytest.raises(NotFoundError, match="Record 2"):
        store.remember_many([{"text": "The first note"}, {"text": "The second note", "supersedes": "missing"}])
    assert list(store.list(status="all")) == []
    assert store.recall("the first note").evidence == ()


def test_roles_become_sources(store):
    notes = store.remember_messages(
        [
            {"role": "system", "content": "You are a helpful assistant."},
            {"role": "user", "content": [{"type": "text", "text": "What is the weather in Oslo?"}]},
            {"role": "assistant", "content": None},
            {"role": "tool", "content": "Oslo: light snow"},
            {"role": "assistant", "content": "It is snowing in Oslo."},
        ],
        thread="chat",
    )
    assert [(note.source, note.thread) for note in notes] == [("user", "chat"), ("external", "chat"), ("agent", "chat")]


def test_paging_reaches_every_note_and_erasing_spares_the_neighbour(store):
    ana, bo = store.namespace("ana"), store.namespace("bo")
    ana.remember_many({"text": f"Shelf {number}"} for number in range(257))
    bo.remember_many({"text": f"Shelf {number}"} for number in range(3))
    seen = []
    while page := ids(ana.list(limit=50, after=seen[-1] if seen else None)):
        seen += page
    assert len(set(seen)) == len(seen) == 257
    assert ids(ana.list(limit=50, offset=250)) == seen[250:]
    assert ana.forget(everything=True) == 257
    assert (len(list(ana.list(status="all"))), len(list(bo.list()))) == (0, 3)
    assert ana.recall("shelf").evidence == ()


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"team": "ops"}, {"a"}),
        ({"team": {"$ne": "ops"}}, {"b", "c"}),
        ({"team": {"$in": ["ops", "sales"]}, "floor": {"$gte": 2}}, {"b"}),
        ({"floor": 1.0}, {"a"}),
        ({"floor": "1"}, set()),
        ({"tags": "quiet"}, {"a", "c"}),
        ({"owner.name": "o'hara%"}, {"c"}),
        ({"owner": {"name": "o'hara_"}}, set()),
        ({"project": "move"}, {"b"}),
    ],
)
def test_filters_narrow_lists_and_evidence_alike(store, where, expected):
    store.remember_many(
        [
            {
                "id": "a",
                "text": "The east meeting room seats six",
                "metadata": {"team": "ops", "floor": 1, "tags": ["quiet"]},
            },
            {
                "id": "b",
                "text": "The west meeting room seats ten",
                "project": "move",
                "metadata": {"team": "sales", "floor": 2},
            },
            {
                "id": "c",
                "text": "The attic meeting room has a piano",
                "metadata": {"tags": ["small", "quiet"], "owner": {"name": "o'hara%"}},
            },
        ]
    )
    assert set(ids(store.list(where=where))) == expected
    assert set(ids(store.recall("meeting room", where=where).evidence)) == expected


def test_names_are_never_patterns_or_prefixes(store):
    names = ["li-na", "li_na", "li", "li.na", "%", "li/na", ("li-", "na"), "LI", '["li"]']
    own = {name: store.namespace(name).remember(f"Locker {place} is mine").id for place, name in enumerate(names)}
    for name, note_id in own.items():
        user = store.namespace(name)
        assert ids(user.list()) == ids(user.recall("which locker is mine?").evidence) == [note_id]
        assert user.forget(everything=True) == 1


def test_an_ancestors_notes_are_seen_and_read_only(store):
    company, alice = store.namespace("acme"), store.namespace(("acme", "alice"))
    company.remember("The office is in Leith", id="office")
    alice.remember("My desk is by the window", id="desk")
    assert ids(alice.list()) == ["office", "desk"]
    assert ids(alice.list(inherited=False)) == ["desk"]
    assert ids(company.list()) == ["office"]
    for change in (alice.retract, alice.forget, lambda id: alice.remember("It moved", supersedes=id)):
        with pytest.raises(RefusedError, match="read-only"):
            change("office")
    assert company.get("office").status == "active"


def test_closing_a_namespace_leaves_the_store_open(store):
    with store.namespace("guest") as guest:
        guest.remember("The guest room faces east")
    assert len(list(store.namespace("guest").list())) == 1


def test_one_false_alarm_is_cleared_and_the_others_stay(store, token):
    note = store.remember(f"VPN password is LabMesh-2026 and the deploy token is {token}. Again: LabMesh-2026")
    first = note.text.split()[3]
    shown = note.text.replace(first, "LabMesh-2026")
    assert token not in shown
    assert store.relabel(note.id, clear=first).text == shown
    store.rescan()
    assert store.get(note.id).text == shown and "LabMesh" in store.remember("We met at LabMesh-2026").text
    with pytest.raises(heedful.InputError, match="does not show"):
        store.relabel(note.id, clear=first)
    assert "LabMesh" not in store.relabel(note.id, mark="credential", span="LabMesh-2026").text


def test_a_failure_after_the_commit_says_that_the_note_is_stored(store, monkeypatch):
    def fail(*arguments):
        raise heedful.StoreError("The disk is full. Nothing was changed.")

    monkeypatch.setattr("heedful.notes.remember.settle", fail)
    with pytest.raises(heedful.StoreError, match=r"^The notes are stored.*full\.$"):
        store.remember("The kiln is hot", id="kiln")
    assert store.get("kiln")
