"""A process's copy of a Postgres namespace follows the server, and is made only where it pays."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sample_store import WordHashes

import heedful
from heedful.backends.postgres import search, shelves


@pytest.fixture
def store(postgres_url):
    with heedful.open(postgres_url, embedder=WordHashes()) as opened:
        opened.remember_many([{"id": f"kiln {number}", "text": f"kiln {number}"} for number in range(6)])
        yield opened


@pytest.fixture
def reader(store, postgres_url):
    with heedful.open(postgres_url, embedder=WordHashes()) as opened:
        yield opened


@pytest.fixture
def on_server(store, monkeypatch):
    """Grows with each search that the server makes."""
    searches, hits = [], search.Search.hits
    monkeypatch.setattr(search.Search, "hits", lambda *arguments: searches.append(1) or hits(*arguments))
    return searches


def found(store):
    return sorted(note.id.removeprefix("kiln ") for note in store.recall("kiln", k=50).evidence)


def test_a_small_namespace_is_loaded_at_once_and_follows_every_change(store, reader, on_server):
    assert found(reader) == list("012345")
    store.remember("kiln 6", id="kiln 6")
    store.retract("kiln 0")
    store.forget("kiln 1")
    assert found(reader) == list("23456")
    store.forget(everything=True)
    store.remember("kiln 7", id="kiln 7")
    assert found(reader) == ["7"]
    assert not on_server


def test_a_large_one_is_loaded_once_it_has_been_searched_enough(reader, on_server, monkeypatch):
    monkeypatch.setattr(shelves, "ROWS_A_SEARCH", 2)
    assert [found(reader) for _ in range(8)] == [list("012345")] * 8
    assert len(on_server) == 3


def test_one_that_outgrows_the_room_goes_back_to_the_server(store, reader, on_server, monkeypatch):
    monkeypatch.setattr(shelves, "MOST_ROWS", 6)
    assert found(reader) and not on_server
    store.remember("kiln 6", id="kiln 6")
    on_server.clear()
    assert [found(reader) for _ in range(3)] == [list("0123456")] * 3
    assert len(on_server) == 3


def test_a_thread_whose_view_is_older_than_the_copy_still_sees_its_own_moment(store, reader):
    def newer():
        store.remember("kiln 6", id="kiln 6")
        store.forget("kiln 0")
        return found(reader)

    assert found(reader) == list("012345")
    with reader._scope.parts.backend.read() as transaction, ThreadPoolExecutor() as pool:
        transaction.execute("SELECT 1")
        assert pool.submit(newer).result() == list("123456")
        assert found(reader) == list("012345")
    assert found(reader) == list("123456")


def test_a_write_that_is_rolled_back_leaves_nothing_in_memory(store):
    with pytest.raises(KeyError), store._scope.parts.backend.write():
        store.remember("kiln 6", id="kiln 6")
        assert "6" in found(store)
        raise KeyError
    store.remember("kiln 7", id="kiln 7")
    assert found(store) == list("0123457")


def test_a_store_that_is_put_back_to_an_earlier_state_is_loaded_afresh(
    store, reader, postgres_url, postgres_admin, tmp_path
):
    store.backup(tmp_path / "earlier.db")
    store.remember("kiln 6", id="kiln 6")
    store.forget("kiln 0")
    assert found(reader) == list("123456")
    postgres_admin.execute(f"DROP SCHEMA {postgres_url.rpartition('=')[2]} CASCADE")
    with heedful.open(tmp_path / "earlier.db", read_only=True) as earlier:
        earlier.copy(postgres_url)
    assert found(reader) == list("012345")
    store.remember("kiln 7", id="kiln 7")
    assert found(reader) == list("0123457")
