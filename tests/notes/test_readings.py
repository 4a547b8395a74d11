"""What the reader makes of a note is stored with it. That saves time, and changes no answer."""

import gzip
from pathlib import Path

import pytest

import heedful
from heedful import backends
from heedful.models import minilm
from heedful.models.minilm.network import Network
from heedful.models.minilm.outputs import NOTE
from heedful.notes import readings
from heedful.rules import clauses

NOTES = [
    "The ferry to the island leaves from the north pier",
    "The ferry to the island takes cars and bicycles",
    "The island ferry has a cafe on the upper deck",
    "Never board the ferry without a ticket",
]
REQUESTS = ["Where does the island ferry leave from?", "Board the ferry without a ticket"]


@pytest.fixture
def encoded(monkeypatch):
    """The roles of the texts that the reader encodes."""
    roles, encode = [], Network._encode

    def counting(self, tokens, role):
        roles.append(role)
        return encode(self, tokens, role)

    monkeypatch.setattr(Network, "_encode", counting)
    return roles


def run(url, sql, *parameters):
    backend = backends.connect(url)
    try:
        with backend.write() as transaction:
            return transaction.execute(sql, parameters)
    finally:
        backend.close()


def stored(url):
    return {row[0] for row in run(url, "SELECT id FROM notes JOIN readings USING (key)")}


def in_a_new_process(url, encoded, requests=REQUESTS):
    """What recalls give with nothing held in memory, and how many notes they had to read."""
    minilm.load().network._kept.clear()
    encoded.clear()
    with heedful.open(url) as store:
        recalls = [store.recall(request) for request in requests]
    return [(one.action, [note.id for note in one.evidence]) for one in recalls], encoded.count(NOTE)


@pytest.fixture
def ferry(url):
    with heedful.open(url) as store:
        store.remember_many({"id": f"n{number}", "text": text} for number, text in enumerate(NOTES))
    return url


def test_a_recall_reads_its_request_once_and_no_note(ferry, encoded):
    answers, notes_read = in_a_new_process(ferry, encoded)
    assert (answers[0][1][0], answers[1][0]) == ("n0", "block")
    assert (notes_read, len(encoded)) == (0, len(REQUESTS))


@pytest.mark.parametrize("harm", ["missing", "another model's", "a changed byte", "cut short"])
def test_a_reading_that_will_not_do_is_made_again_and_changes_nothing(ferry, encoded, harm):
    expected, _ = in_a_new_process(ferry, encoded)
    for key, good in run(ferry, "SELECT key, reading FROM readings"):
        bad = {
            "another model's": b"0" + good[1:],
            "a changed byte": good[:900] + bytes([good[900] ^ 0x40]) + good[901:],
            "cut short": good[:900],
        }.get(harm, b"")
        run(ferry, "UPDATE readings SET reading = ? WHERE key = ?", bad, key)
    run(ferry, "DELETE FROM readings WHERE length(reading) = 0")
    answers, notes_read = in_a_new_process(ferry, encoded)
    assert answers == expected
    assert notes_read > 0
    assert in_a_new_process(ferry, encoded) == (expected, 0)


def test_rules_that_a_release_splits_anew_are_read_again_once(ferry, encoded, monkeypatch):
    expected, _ = in_a_new_process(ferry, encoded)
    monkeypatch.setattr(clauses, "VERSION", b"next")
    assert in_a_new_process(ferry, encoded)[0] == expected
    assert [row[0][:4] for row in run(ferry, "SELECT cue FROM cues")] == [b"next"]
    with heedful.open(ferry) as store:
        assert store.check().problems == ()


def test_a_released_store_catches_up_as_it_is_used(path, encoded):
    path.write_bytes(gzip.decompress((Path(__file__).parents[1] / "promises/stores/format-1.db.gz").read_bytes()))
    with heedful.open(path) as store:
        requests = [note.text for note in store.list(kind="rule") if not note.handles]
    assert stored(path) == set()
    first, notes_read = in_a_new_process(path, encoded, requests)
    assert notes_read > 0
    assert in_a_new_process(path, encoded, requests)[1] < notes_read
    assert in_a_new_process(path, encoded, requests)[0] == first
    assert stored(path)


def test_a_note_with_anything_withheld_has_none(store, url, token):
    store.remember(f"The ferry's booking token is {token}", id="secret")
    store.remember(NOTES[0], id="plain")
    store.recall("What is the ferry's booking token?")
    assert stored(url) == {"plain"}


def test_a_value_that_becomes_known_takes_the_readings_that_held_it(store, url):
    deck = store.namespace(("default", "deck"))
    deck.remember("The ferry crew named their cat Quillwort", id="cat")
    assert stored(url) == {"cat"}
    store.remember("DB_PASSWORD=Quillwort")
    assert "Quillwort" not in deck.get("cat").text
    deck.recall("What is the cat called?")
    assert stored(url) == set()


def test_forgetting_takes_the_reading_of_every_revision(ferry):
    with heedful.open(ferry) as store:
        store.remember("The ferry to the island leaves from the south pier", id="n0")
        store.forget("n0")
        assert run(ferry, "SELECT count(*) FROM readings")[0][0] == len(NOTES) - 1
        store.forget(everything=True)
    assert run(ferry, "SELECT count(*) FROM readings")[0][0] == 0


def test_only_rules_and_the_newest_notes_keep_one(ferry, encoded, monkeypatch):
    expected, _ = in_a_new_process(ferry, encoded)
    monkeypatch.setattr(readings, "MOST_KEPT", 2)
    monkeypatch.setattr(readings, "_DROP_EVERY", 1)
    with heedful.open(ferry) as store:
        for number in range(3):
            store.namespace("other").remember(f"Shelf {number} holds the paint", id=f"shelf{number}")
    assert in_a_new_process(ferry, encoded)[0] == expected
    assert stored(ferry) == {"n3", "shelf1", "shelf2"}
