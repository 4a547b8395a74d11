"""What the back-end protocol promises."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import heedful
from heedful import backends
from heedful.backends.tables import meta


@pytest.fixture
def backend(url):
    with closing(backends.connect(url)) as opened:
        yield opened


@pytest.fixture
def other(url):
    with closing(backends.connect(url)) as opened:
        yield opened


def test_a_failed_write_leaves_nothing(backend):
    with pytest.raises(heedful.StoreError) as failure, backend.write() as transaction:
        meta.put(transaction, "a private value", "1")
        transaction.execute("INSERT INTO meta (name, value) VALUES (?, '2')", ("a private value",))
    assert "private" not in str(failure.value)
    with backend.read() as transaction:
        assert meta.get(transaction, "a private value") is None


def test_an_inner_write_fails_alone(backend):
    with backend.write() as transaction:
        meta.put(transaction, "outer", "kept")
        with pytest.raises(heedful.StoreError), backend.write() as inner:
            meta.put(inner, "inner", "lost")
            inner.execute("SELECT * FROM no_such_table")
        with backend.read() as inner:
            assert meta.get(inner, "outer") == "kept"
    with backend.read() as transaction:
        assert (meta.get(transaction, "outer"), meta.get(transaction, "inner")) == ("kept", None)


def test_a_read_sees_one_moment(backend, other):
    with backend.read() as transaction:
        assert meta.get(transaction, "late") is None
        with other.write() as elsewhere:
            meta.put(elsewhere, "late", "yes")
        assert meta.get(transaction, "late") is None
    with backend.read() as transaction:
        assert meta.get(transaction, "late") == "yes"


def test_writers_take_turns(backend, other):
    def add_one(number):
        with (backend, other)[number % 2].write(durable=number % 3 == 0) as transaction:
            meta.put(transaction, "count", str(int(meta.get(transaction, "count") or 0) + 1))

    with ThreadPoolExecutor(24) as pool:
        list(pool.map(add_one, range(96)))
    with backend.read() as transaction:
        assert meta.get(transaction, "count") == "96"


def test_values_come_back_alike(backend):
    names = ["B", "a", "z ? % $1 '", "é", "😀"]
    with backend.write() as transaction:
        transaction.execute_many(
            "INSERT INTO facets (key, namespace, name, value, number) VALUES (?, '?%', ?, '', ?)",
            [(True, name, 0.1) for name in reversed(names)],
        )
        assert transaction.execute("SELECT name FROM facets ORDER BY name") == [(name,) for name in names]
        (row,) = transaction.execute("SELECT sum(key), max(number), max(namespace) FROM facets")
        assert [(value, type(value)) for value in row] == [(5, int), (0.1, float), ("?%", str)]


def test_a_closed_store_says_so(backend):
    backend.close()
    backend.close()
    for begin in (backend.read, backend.write, backend.snapshot):
        with pytest.raises(heedful.StoreError, match="closed"), begin():
            pass
