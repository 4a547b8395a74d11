"""heedful and its peers on Postgres behind one interface, and processes that time them for postgres.py."""

import multiprocessing
import secrets
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import psycopg
from postgres_load import connect, url_of, vector_text
from systems import WIDTH

import heedful
from heedful.core.namespaces import Namespace
from heedful.models import minilm

K = 5
_WARM_UP = 2
_SAMPLE_SECONDS = 0.01
# Forked, so that all share the loaded models, and none has seen another's requests.
_FORKS = multiprocessing.get_context("fork")

Job = tuple[Namespace, str]
Start = Callable[[], Callable[[Namespace, str], object]]
"""Called in a client's own process. It gives what to do with each job."""


class Heedful:
    def __init__(self, server: str, schema: str) -> None:
        self.store = heedful.open(url_of(server, schema))

    def search(self, home: Namespace, query: str) -> Sequence[object]:
        return self.store.namespace(home).recall(query, k=K).evidence

    def add(self, home: Namespace, text: str) -> None:
        self.store.namespace(home).remember(text)


class Plain:
    """One statement for each call, with pgvector's default settings."""

    def __init__(self, server: str, schema: str, *, by_namespace: bool = False) -> None:
        self._connection, self._embed = connect(server, schema), minilm.load().embed
        where = "WHERE namespace = %(home)s" if by_namespace else ""
        self._search = f"SELECT id, body FROM plain {where} ORDER BY embedding <=> %(vector)s::vector LIMIT {K}"

    def search(self, home: Namespace, query: str) -> Sequence[object]:
        asked = {"home": "/".join(home), "vector": vector_text(self._embed([query])[0])}
        return self._connection.execute(self._search, asked).fetchall()

    def add(self, home: Namespace, text: str) -> None:
        row = secrets.randbits(62), "/".join(home), text, vector_text(self._embed([text])[0])
        self._connection.execute("INSERT INTO plain VALUES (%s, %s, %s, %s::vector)", row)


class LangGraph:
    """`PostgresStore` with its default graph index, on a connection set up as its `from_conn_string` does."""

    def __init__(self, server: str, schema: str) -> None:
        from langgraph.store.postgres import PostgresStore

        connection = connect(server, schema, prepare_threshold=0, row_factory=psycopg.rows.dict_row)
        embed = minilm.load().embed
        index = {"dims": WIDTH, "embed": lambda texts: embed(list(texts)).tolist(), "fields": ["text"]}
        self._store = PostgresStore(connection, index=index)

    def search(self, home: Namespace, query: str) -> Sequence[object]:
        return self._store.search(home, query=query, limit=K)

    def add(self, home: Namespace, text: str) -> None:
        self._store.put(home, secrets.token_hex(8), {"text": text})


def _serve(start: Start, pipe) -> None:
    work = start()
    while job := pipe.recv():
        began = time.perf_counter()
        work(*job)
        pipe.send(1000 * (time.perf_counter() - began))


def by_turns(clients: dict[str, tuple[Start, Sequence[Job]]]) -> dict[str, list[float]]:
    """Each client's milliseconds for each job. They take turns job by job, so that noise hits all alike."""
    pipes, times = {}, {name: [] for name in clients}
    for name, (start, _) in clients.items():
        pipes[name], theirs = _FORKS.Pipe()
        _FORKS.Process(target=_serve, args=(start, theirs), daemon=True).start()
        theirs.close()
    for number in range(max(len(jobs) for _, jobs in clients.values())):
        for name, (_, jobs) in clients.items():
            if number < len(jobs):
                pipes[name].send(jobs[number])
                times[name].append(pipes[name].recv())
    for pipe in pipes.values():
        pipe.send(None)
    return times


class Crowd(NamedTuple):
    a_second: float
    waiting: dict[str, float]
    """The mean number of sessions that waited for a lock, by its type."""


def _work(start: Start, jobs: Sequence[Job], ready, seconds: float, pipe) -> None:
    work, done = start(), 0
    for job in jobs[:_WARM_UP]:
        work(*job)
    ready.wait()
    deadline = time.monotonic() + seconds
    for job in jobs[_WARM_UP:]:
        work(*job)
        done += 1
        if time.monotonic() > deadline:
            break
    pipe.send(done)


def all_at_once(server: str, start: Start, jobs: Sequence[Sequence[Job]], seconds: float) -> Crowd:
    """A process for each list of jobs, while this one samples the server's `pg_locks`."""
    ready, pipes = _FORKS.Barrier(len(jobs) + 1, timeout=300), []
    for own in jobs:
        ours, theirs = _FORKS.Pipe(duplex=False)
        _FORKS.Process(target=_work, args=(start, own, ready, seconds, theirs), daemon=True).start()
        theirs.close()
        pipes.append(ours)
    waiting, samples = Counter(), 0
    with connect(server, "public") as watcher:
        ready.wait()
        began = time.monotonic()
        while not all(pipe.poll() for pipe in pipes):
            waiting.update(kind for (kind,) in watcher.execute("SELECT locktype FROM pg_locks WHERE NOT granted"))
            samples += 1
            time.sleep(_SAMPLE_SECONDS)
        spent = time.monotonic() - began
    done = sum(pipe.recv() for pipe in pipes)
    for process in multiprocessing.active_children():
        process.join()
    return Crowd(done / spent, {kind: count / samples for kind, count in waiting.items()})
