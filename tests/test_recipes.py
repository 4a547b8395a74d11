"""The recipes of docs/architecture.md. In each, the class or function is the one file, and the patch the one line."""

import re
import sqlite3
from contextlib import contextmanager
from functools import partial

import heedful
from heedful import backends
from heedful.backends import migrations
from heedful.backends.sqlite.memory_index import MemoryIndex
from heedful.detectors import detection, protocol


class LockerCodes:
    def find(self, text):
        return (protocol.value("credential", *found.span()) for found in re.finditer(r"\bkestrel\b", text))


def test_a_detector(monkeypatch):
    monkeypatch.setattr(detection, "DETECTORS", (*detection.DETECTORS, LockerCodes()))
    with heedful.open(":memory:") as store:
        assert store.reveal(store.remember("We saw a kestrel over the barn").handles[0]) == "kestrel"


def test_a_model(scripted_model):
    with heedful.open(":memory:") as store:
        store.remember("The broom is in the kitchen")
        assert store.recall("broom").evidence[0].text == "The broom is in the kitchen"
        assert store._scope.parts.reader is scripted_model


def adapter(store, tools, name, arguments):
    admitted = store.gate(agent="ops").admit(name, arguments)
    return admitted.mask(tools[name](**admitted.arguments)) if admitted.proceed else admitted.message


def test_an_adapter(token):
    with heedful.open(":memory:") as store:
        (handle,) = store.remember(f"The deploy token is {token}").handles
        call = partial(adapter, store, {"deploy": lambda key: f"{len(key)} letters: {key}"}, "deploy", {"key": handle})
        assert "needs a person's approval" in call()
        store.grant(tool="deploy", satisfies=[handle])
        assert call() == f"{len(token)} letters: {handle}"


class BareDatabase:
    name = "bare"

    def __init__(self):
        self._connection = sqlite3.connect(":memory:", isolation_level=None)
        self.search, self.close = MemoryIndex().search, self._connection.close
        self.execute_many = self._connection.executemany
        types = {name: name.upper() for name in ("integer", "real", "blob", "text")}
        migrations.migrate(self, 0, types | {"key": "INTEGER PRIMARY KEY"})

    def execute(self, sql, parameters=()):
        return self._connection.execute(sql, parameters).fetchall()

    @contextmanager
    def write(self, *namespaces, **options):
        self.execute("SAVEPOINT part")
        try:
            yield self
        except BaseException:
            self.execute("ROLLBACK TO part")
            raise
        finally:
            self.execute("RELEASE part")

    read = append = write

    def take_turn(self, name):
        pass

    def delete_up_to(self, table, column, most, only="TRUE"):
        self.execute(f"DELETE FROM {table} WHERE {column} <= ? AND {only}", (most,))


def test_a_back_end(monkeypatch):
    monkeypatch.setattr(backends, "connect", lambda url, **options: BareDatabase())
    with heedful.open("bare://") as store:
        store.remember("The broom is in the kitchen")
        store.remember("Never run `terraform apply`.")
        assert store.recall("Where is the broom?").evidence[0].text == "The broom is in the kitchen"
        assert store.authorize("Bash", {"command": "terraform apply"}).verdict == "block"
