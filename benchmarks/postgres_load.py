"""Fills Postgres for postgres.py. Plain notes go in by COPY, past the gate and with ready-made vectors."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
import psycopg
import workload
from systems import WIDTH, Embedder

import heedful
from heedful.backends.tables import notes
from heedful.backends.tables.changes import NO_THREAD, changing, lifetime
from heedful.core.frames import MAIN_PROJECT
from heedful.core.namespaces import Namespace, encode_namespace
from heedful.recall.words import terms

_FACTS = 3000
_PAGE = 10_000


def connect(server: str, schema: str, **options) -> psycopg.Connection:
    return psycopg.connect(server, autocommit=True, options=f"-c search_path={schema},public", **options)


def url_of(server: str, schema: str) -> str:
    return f"{server}{'&' if '?' in server else '?'}schema={schema}"


def vector_text(vector: np.ndarray) -> str:
    return ("[" + "%.5f," * (WIDTH - 1) + "%.5f]") % tuple(vector.tolist())


@cache
def _halves() -> list[tuple[list[str], np.ndarray]]:
    """The starts of some facts and their ends, each with its embedding weighted by its length."""
    facts = [one.split() for one in random.Random(0).sample(workload.facts(), _FACTS)]
    starts, ends = [one[: len(one) * 2 // 3] for one in facts], [one[len(one) // 2 :] for one in facts]
    texts, embed = [[" ".join(words) for words in half] for half in (starts, ends)], Embedder()
    return [(some, embed(some) * np.array([[len(one) ** 0.5] for one in some], np.float32)) for some in texts]


def _spliced(homes: Sequence[Namespace], count: int) -> Iterator[list[tuple[int, Namespace, str, np.ndarray]]]:
    """Pages of notes, spliced as in workload.py. Namespaces take turns, so that each one's rows lie far apart."""
    (starts, start_vectors), (ends, end_vectors) = _halves()
    pairs = enumerate(random.Random(0).sample(range(_FACTS**2), count), 1)
    while page := list(islice(pairs, _PAGE)):
        first, second = np.divmod([pair for _, pair in page], _FACTS)
        vectors = start_vectors[first] + end_vectors[second]
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        yield [
            (key, homes[key % len(homes)], f"{starts[a]} {ends[b]}", vector)
            for (key, _), a, b, vector in zip(page, first, second, vectors, strict=True)
        ]


def _copy(connection: psycopg.Connection, into: str, rows: list[tuple]) -> None:
    with connection.cursor().copy(f"COPY {into} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


@contextmanager
def _indexed_afterwards(connection: psycopg.Connection, *indexes: str) -> Iterator[None]:
    definitions = [connection.execute("SELECT pg_get_indexdef(%s::regclass)", (one,)).fetchone()[0] for one in indexes]
    connection.execute(f"DROP INDEX {', '.join(indexes)}")
    yield
    connection.execute("SET maintenance_work_mem = '2GB'; SET max_parallel_maintenance_workers = 0")
    for definition in definitions:
        connection.execute(definition)


def load_heedful(server: str, schema: str, homes: Sequence[Namespace], count: int) -> None:
    with heedful.open(":memory:") as sample:
        sample.remember("The kiln is in the yard")
        with sample._scope.parts.backend.read() as transaction:
            (pattern,) = notes.page_of_store(transaction, 0, 1)
    with heedful.open(url_of(server, schema)) as store, connect(server, schema) as connection:
        parts, names, life = store._scope.parts, {home: encode_namespace(home) for home in homes}, lifetime(pattern)
        with _indexed_afterwards(connection, "entries_by_word", "passages_by_signs"):
            for page in _spliced(homes, count):
                written, entries = [], []
                for key, home, text, vector in page:
                    body = notes.encode(replace(pattern, text=text))
                    written.append((key, key, names[home], f"n{key}", parts.digest(text), MAIN_PROJECT, body))
                    scaled = np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes()
                    words = terms(text).astype("<u4").tobytes()
                    entries.append((key, names[home], 1, key, NO_THREAD, *life, 0, words, scaled, WIDTH))
                _copy(connection, "notes (key, ordinal, namespace, id, digest, project, body)", written)
                _copy(connection, "entries", entries)
        connection.execute(
            "SELECT setval(pg_get_serial_sequence('notes', 'key'), max(key)) FROM notes;"
            "INSERT INTO events (namespace, note_id, key, kind, source, at, written_at) "
            f"SELECT namespace, id, key, 'written', 'user', {life[0]}, {life[0]} FROM notes;"
            "INSERT INTO trail (namespace, at, event, subject, actor, outcome, detail) "
            f"SELECT namespace, {life[0]}, 'written', id, 'user', 'active', '{{}}' FROM notes"
        )
        with parts.backend.write() as transaction:
            for name in names.values():
                with changing(transaction, name):
                    pass


def load_rules(server: str, schema: str, homes: Sequence[Namespace], each: int) -> None:
    """Through the gate."""
    rules = iter(workload.rules())
    with heedful.open(url_of(server, schema)) as store:
        for home in homes:
            store.namespace(home).remember_many(list(islice(rules, each)))


def load_plain(server: str, schema: str, homes: Sequence[Namespace], count: int) -> None:
    """One namespace gets a graph index. Many small ones are better served by an exact search of each."""
    with connect(server, schema) as connection:
        index = "USING hnsw (embedding vector_cosine_ops)" if len(homes) == 1 else "(namespace)"
        connection.execute(
            f"CREATE SCHEMA {schema}; "
            f"CREATE TABLE plain (id bigint PRIMARY KEY, namespace text, body text, embedding vector({WIDTH})); "
            f"CREATE INDEX plain_index ON plain {index}"
        )
        with _indexed_afterwards(connection, "plain_index"):
            for page in _spliced(homes, count):
                _copy(connection, "plain", [(key, "/".join(home), text, vector_text(v)) for key, home, text, v in page])


def load_langgraph(server: str, schema: str, homes: Sequence[Namespace], count: int) -> None:
    from langgraph.store.base import PutOp
    from langgraph.store.postgres import PostgresStore

    known: dict[str, np.ndarray] = {}
    with connect(server, schema, row_factory=psycopg.rows.dict_row) as own, connect(server, schema) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
        index = {"dims": WIDTH, "embed": lambda texts: [known[one].tolist() for one in texts], "fields": ["text"]}
        store = PostgresStore(own, index=index)
        store.setup()
        with _indexed_afterwards(connection, "store_vectors_embedding_idx"):
            for page in _spliced(homes, count):
                known = {text: vector for _, _, text, vector in page}
                for start in range(0, len(page), 500):
                    store.batch([PutOp(home, str(key), {"text": text}) for key, home, text, _ in page[start:][:500]])
