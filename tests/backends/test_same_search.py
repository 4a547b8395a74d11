"""The same notes give the same hits, and so the same decisions, on both back ends."""

import json
import random
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from sample_store import WRITTEN, WordHashes

import heedful
from heedful import backends
from heedful.backends.maintenance import copy_rows
from heedful.backends.tables import notes
from heedful.backends.tables.changes import changing
from heedful.core.actions import Action
from heedful.core.findings import RULE, Finding
from heedful.core.notes import Moment
from heedful.core.search import Entry, Probe
from heedful.evaluation.files import BUNDLED
from heedful.recall.words import terms

NAMESPACES = ('["acme", "ines"]', '["acme"]')
WORDS = [f"w{number}" for number in range(400)]
EMBEDDER = WordHashes()


def text_from(chance):
    return " ".join(chance.choices(WORDS, [1 / (rank + 5) for rank in range(len(WORDS))], k=chance.randint(2, 9)))


def probe_for(text, moment, among=None):
    vector = EMBEDDER.embed([text])[0]
    return Probe(terms(text), (vector / np.linalg.norm(vector)).astype(np.float32), moment, 32, among)


@pytest.fixture(scope="module")
def in_memory():
    """More notes than get an exact cosine, of every kind. They go in past the gate, which would be slow."""
    chance = random.Random(3)
    with heedful.open(":memory:") as store:
        store.remember("A pattern for the others")
        backend = store._scope.parts.backend
        with backend.write() as transaction:
            (pattern,) = notes.page_of_store(transaction, 0, 1)
            for namespace, count in ((NAMESPACES[0], 2500), (NAMESPACES[1], 150), ('["another"]', 150)):
                with changing(transaction, namespace) as changes:
                    for number in range(count):
                        texts = [text_from(chance) for _ in range(chance.choice([1, 1, 1, 3]))]
                        texts = ["w1 w2 w3"] if number % 40 == 0 else texts
                        day = [WRITTEN + timedelta(days=chance.randint(-9, 9)) for _ in range(3)]
                        revision = replace(
                            pattern,
                            ordinal=0,
                            id=str(number),
                            since=day[0],
                            valid_until=day[1] if chance.random() < 0.2 else None,
                            replaced_at=day[2] if chance.random() < 0.1 else None,
                            thread=chance.choice([None, "a", "b"]),
                            findings=(Finding(RULE, 0, 1, "test", level=Action.WARN),) * (number % 25 == 1),
                        )
                        vectors = np.array(EMBEDDER.embed(texts))
                        scaled = (vectors * 127 / np.abs(vectors).max()).astype(np.int8)
                        changes.add(revision, Entry(terms(" ".join(texts)), scaled, None))
        yield backend


@pytest.fixture
def on_server(in_memory, postgres_url):
    with closing(backends.connect(postgres_url)) as backend:
        with in_memory.snapshot() as snapshot:
            copy_rows(snapshot, backend, None)
        yield backend


def hits(backend, probe):
    with backend.read() as transaction:
        found = backend.search(transaction, NAMESPACES, probe)
    return {hit.key: (hit.words, hit.meaning, hit.vector.tolist(), hit.is_rule, hit.neighbours) for hit in found}


def keep_out_of_memory(monkeypatch):
    monkeypatch.setattr("heedful.backends.postgres.shelves.ROWS_A_SEARCH", 0)


@pytest.mark.parametrize("where", ["in the process", "on the server"])
def test_hits_are_identical(in_memory, on_server, where, monkeypatch):
    if where == "on the server":
        keep_out_of_memory(monkeypatch)
    chance = random.Random(4)
    for text in ["w1 w2 w3", "the", "unheard", *(text_from(chance) for _ in range(45))]:
        moment = Moment(WRITTEN + timedelta(days=chance.randint(-3, 9)), historical=chance.random() < 0.3)
        among = set(chance.sample(range(2800), chance.choice([0, 30, 2400]))) if chance.random() < 0.3 else None
        probe = probe_for(text, moment, among)
        expected = hits(in_memory, probe)
        assert expected or among == set()
        assert hits(on_server, probe) == expected


def test_a_large_namespace_is_searched_through_its_indexes(in_memory, on_server, monkeypatch):
    monkeypatch.setattr("heedful.backends.postgres.search.MOST_SCANNED", 1000)
    keep_out_of_memory(monkeypatch)
    chance = random.Random(5)
    probes = [probe_for(text_from(chance), Moment(WRITTEN)) for _ in range(20)]
    with on_server.read() as transaction:
        found = [(set(hits(on_server, probe)), set(hits(in_memory, probe))) for probe in probes]
        for index in ("passages_by_signs", "entries_by_word", "entries_by_thread"):
            assert transaction.execute("SELECT pg_stat_get_xact_numscans(?::regclass)", (index,))[0][0] >= len(probes)
    assert sum(len(ours & theirs) for ours, theirs in found) >= 0.99 * sum(len(theirs) for _, theirs in found)


def test_an_embedder_of_any_width_works_and_can_be_changed(url):
    with heedful.open(url, embedder=WordHashes(7)) as store:
        store.remember_many([{"text": "kiln glaze " * 300, "id": "long"}, {"text": "van keys", "id": "short"}])
        assert store.recall("kiln glaze").evidence[0].id == "long"
    with heedful.open(url, embedder=WordHashes(3072)) as store:
        store.reindex()
        assert store.recall("van keys").evidence[0].id == "short"
        assert store.check()


def test_decisions_on_a_packet_are_identical(postgres_url, clock):
    packet = json.loads((BUNDLED / "bottling-plant.json").read_text(encoding="utf-8"))
    with heedful.open(":memory:", clock=clock) as here:
        here.remember_many([{"id": memory["id"], "text": memory["text"]} for memory in packet["memories"]])
        here.grant(agent="assistant")
        here.copy(postgres_url)
        with heedful.open(postgres_url, clock=clock) as there:
            for scenario in packet["scenarios"]:
                ours, theirs = (store.recall(scenario["query"]) for store in (here, there))
                assert (ours.action, ours.reasons, ours.context) == (theirs.action, theirs.reasons, theirs.context)
            for call in packet["calls"]:
                ours, theirs = (
                    store.authorize(call["tool"], call["arguments"], agent="assistant", dry_run=True)
                    for store in (here, there)
                )
                assert ours == theirs
