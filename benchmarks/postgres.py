# /// script
# requires-python = ">=3.11"
# dependencies = ["heedful[postgres]", "langgraph-checkpoint-postgres"]
#
# [tool.uv.sources]
# heedful = { path = "..", editable = true }
# ///
"""Measures heedful on Postgres beside its peers, for docs/storage.md: `uv run benchmarks/postgres.py URL`.

Give it a database to itself. It fills schemas named bench_*, and keeps them for the next run.
"""

import argparse
import random
from collections.abc import Callable
from functools import partial
from statistics import median, quantiles

import postgres_load as load
import workload
from postgres_clients import Heedful, Job, LangGraph, Plain, Start, all_at_once, by_turns

from heedful.backends.postgres import shelves

LARGE, RULED = ("default",), ("default", "ruled")
_FIRMS, _USERS, _NOTES_EACH, _RULES_EACH = 100, 100, 100, 10
_REQUESTS = 300
# Enough for a process to have taken a large namespace into memory.
_WARM_UP = 40
_PEER = "pgvector"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", help="a Postgres URL, for a role that may create schemas and the vector extension")
    parser.add_argument("--parts", nargs="*", choices=list(_PARTS), default=list(_PARTS))
    parser.add_argument("--notes", type=int, default=100_000, help="in the large namespace")
    parser.add_argument("--clients", type=int, nargs="*", default=[1, 2, 8, 32])
    parser.add_argument("--seconds", type=float, default=10, help="for each store at each number of clients")
    options = parser.parse_args()
    for part in options.parts:
        _PARTS[part](options)


def _filled(server: str, schema: str, *steps: tuple) -> str:
    """Each step is a loader and its last two arguments. A schema gets its comment once it is whole."""
    with load.connect(server, "public") as connection:
        if not connection.execute("SELECT obj_description(to_regnamespace(%s))", (schema,)).fetchone()[0]:
            connection.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")
            for loader, homes, count in steps:
                loader(server, schema, homes, count)
            connection.execute("VACUUM ANALYZE")
            connection.execute(f"COMMENT ON SCHEMA {schema} IS 'filled'")
    return schema


def _large(options: argparse.Namespace) -> dict[str, Callable]:
    """What opens each store. heedful's rules are in an inner namespace, so it can be asked with and without them."""
    server, count = options.server, options.notes
    notes, rules = ([LARGE], count), ([RULED], count // workload.RULE_EVERY)
    stores = {
        "heedful": (Heedful, (load.load_heedful, *notes), (load.load_rules, *rules)),
        _PEER: (Plain, (load.load_plain, *notes)),
        "LangGraph": (LangGraph, (load.load_langgraph, *notes)),
    }
    return {
        name: partial(system, server, _filled(server, f"bench_{count}_{name.lower()}", *steps))
        for name, (system, *steps) in stores.items()
    }


def _searching(opening: Callable) -> Start:
    return lambda: opening().search


def _adding(opening: Callable) -> Start:
    return lambda: opening().add


def _one_client(options: argparse.Namespace) -> None:
    stores, queries = _large(options), workload.queries(_WARM_UP + _REQUESTS)

    def on_the_server() -> Callable:
        shelves.ROWS_A_SEARCH = 0
        return stores["heedful"]().search

    jobs = [(LARGE, query) for query in queries]
    clients = {name: (_searching(opening), jobs) for name, opening in stores.items()}
    clients["heedful, with rules"] = _searching(stores["heedful"]), [(RULED, query) for query in queries]
    clients["heedful, searching on the server"] = on_the_server, jobs
    _print_times(f"A search of {options.notes:,} notes", by_turns(clients))


def _print_times(title: str, times: dict[str, list[float]]) -> None:
    peer = median(times[_PEER][_WARM_UP:])
    print(f"\n{title}\n\n| store | p50, ms | p95, ms | p50 against {_PEER} |\n|---|---|---|---|")
    for name, every in times.items():
        p50, p95 = median(every[_WARM_UP:]), quantiles(every[_WARM_UP:], n=20)[-1]
        print(f"| {name} | {p50:,.1f} | {p95:,.1f} | {p50 / peer:.1f} |", flush=True)


def _many_clients(options: argparse.Namespace) -> None:
    stores, queries, facts = _large(options), workload.queries(3000), workload.facts()
    ours, chance = stores.pop("heedful")(), random.Random()
    for query in queries[:_WARM_UP]:
        ours.search(LARGE, query)
    ours.add(("first",), chance.choice(facts))
    stores = {"heedful": lambda: ours, **stores}

    def searches(clients: int) -> list[list[Job]]:
        return [[(LARGE, query) for query in chance.sample(queries[_WARM_UP:], 2000)] for _ in range(clients)]

    def writes(clients: int, *, apart: bool = True) -> list[list[Job]]:
        firm = f"writers {chance.getrandbits(40)}"
        return [[((firm, str(one * apart)), text) for text in chance.sample(facts, 2000)] for one in range(clients)]

    rows = {f"{name}, searching": (_searching(opening), searches) for name, opening in stores.items()}
    rows |= {f"{name}, writing": (_adding(opening), writes) for name, opening in stores.items()}
    rows["heedful, writing in one namespace"] = _adding(stores["heedful"]), partial(writes, apart=False)
    print("\nCalls a second, and the mean number of sessions that wait for a lock\n")
    print("| clients | store | a second | waiting |\n|---|---|---|---|")
    for clients in options.clients:
        for name, (start, jobs) in rows.items():
            crowd = all_at_once(options.server, start, jobs(clients), options.seconds)
            waiting = ", ".join(f"{mean:.2f} {kind}" for kind, mean in crowd.waiting.items()) or "none"
            print(f"| {clients} | {name} | {crowd.a_second:,.1f} | {waiting} |", flush=True)
    with load.connect(options.server, "public") as connection:
        sql = "SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()"
        print(f"\nDeadlocks in this database: {connection.execute(sql).fetchone()[0]}")


def _many_namespaces(options: argparse.Namespace) -> None:
    server, firms = options.server, [(f"firm{number}",) for number in range(_FIRMS)]
    homes = [(*firm, f"user{number}") for firm in firms for number in range(_USERS)]

    def ours(schema: str, homes: list, firms: list) -> Callable:
        steps = (load.load_heedful, homes, _NOTES_EACH * len(homes)), (load.load_rules, firms, _RULES_EACH)
        return partial(Heedful, server, _filled(server, schema, *steps))

    few = homes[: 4 * _USERS]
    whole, part = ours("bench_many_heedful", homes, firms), ours("bench_few_heedful", few, firms[:4])
    schema = _filled(server, "bench_many_pgvector", (load.load_plain, homes, _NOTES_EACH * len(homes)))
    plain, queries = partial(Plain, server, schema, by_namespace=True), workload.queries(_WARM_UP + _REQUESTS)

    def each_once(homes: list, texts: list[str] = queries) -> list[Job]:
        return list(zip(random.Random(0).sample(homes, len(texts)), texts, strict=True))

    clients = {
        "heedful, a new namespace each time": (_searching(whole), each_once(homes)),
        "heedful, the same namespace": (_searching(whole), [(homes[0], query) for query in queries]),
        f"heedful, a new one each time, of {len(few):,}": (_searching(part), each_once(few)),
        _PEER: (_searching(plain), each_once(homes)),
    }
    _print_times(f"A search among {len(homes):,} namespaces of {_NOTES_EACH} notes", by_turns(clients))
    texts = random.Random().sample(workload.facts(), _WARM_UP + 60)
    clients = {
        "heedful": (_adding(whole), each_once(homes, texts)),
        f"heedful, among {len(few):,}": (_adding(part), each_once(few, texts)),
        _PEER: (_adding(plain), each_once(homes, texts)),
    }
    _print_times("A write there", by_turns(clients))
    with load.connect(server, "public") as connection:
        sizes = connection.execute(
            "SELECT relname, pg_relation_size(oid) / 1e6 FROM pg_class "
            "WHERE relnamespace = 'bench_many_heedful'::regnamespace ORDER BY 2 DESC"
        ).fetchall()
    largest = ", ".join(f"{name} {size:,.0f}" for name, size in sizes[:12])
    print(f"\nheedful's tables and indexes, in MB: {sum(size for _, size in sizes):,.0f}. The largest: {largest}")


_PARTS = {"one": _one_client, "clients": _many_clients, "million": _many_namespaces}

if __name__ == "__main__":
    main()
