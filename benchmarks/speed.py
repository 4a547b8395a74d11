# /// script
# requires-python = ">=3.11"
# dependencies = ["heedful", "chromadb", "lancedb", "langgraph", "langgraph-checkpoint-sqlite", "mem0ai"]
#
# [tool.uv.sources]
# heedful = { path = "..", editable = true }
# ///
"""Measures heedful beside its peers, and prints the tables of docs/performance.md: `uv run benchmarks/speed.py`."""

import argparse
import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import workload
from systems import SYSTEMS

_HEADER = (
    "| store | search p50, ms | search p95, ms | one write, ms | bulk, a second | cold, s | memory, MB | disk, MB |"
)
# Its local Qdrant says that it is not meant for more.
_MOST_FOR_MEM0 = 20_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[1_000, 5_000, 10_000, 100_000])
    parser.add_argument("--peers", nargs="*", choices=list(SYSTEMS)[1:], default=list(SYSTEMS)[1:])
    parser.add_argument("--locomo", type=Path, help="the conversations, in the form that locomo.py describes")
    options = parser.parse_args()
    if "LangGraph" in options.peers and not hasattr(sqlite3.Connection, "enable_load_extension"):
        parser.error("LangGraph's store needs a Python whose sqlite3 loads extensions. Use another, or pass --peers.")
    systems = ["heedful", *options.peers]
    with tempfile.TemporaryDirectory() as scratch:
        for size in options.sizes:
            _compare([one for one in systems if one != "mem0" or size <= _MOST_FOR_MEM0], size, _folder(scratch))
        _many_rules(scratch)
        both = _measure("authorize", _folder(scratch))
        _ratio("authorize, 1,000 grants and 1,000 rules", both["authorize_p50"], "a recall", both["recall_p50"])
        both = _measure("neighbours", _folder(scratch))
        _ratio("a small namespace among 1,000 others", both["among_p50"], "alone", both["alone_p50"])
        print(f"`heedful --help`: {_wall_time('-m', 'heedful', '--help'):.2f} s")
        for system in systems if options.locomo else ():
            found = _measure("conversations", system, _folder(scratch), options.locomo)
            print(f"LoCoMo evidence recall@10, {system}: {found['recall_at_10']:.3f}", flush=True)


def _compare(systems: list[str], size: int, scratch: Path) -> None:
    requests = scratch / "requests.json"
    queries, notes = workload.queries(1310), workload.notes(size + 61)[size + 1 :]
    requests.write_text(json.dumps({"queries": queries[:310], "more_queries": queries[310:], "notes": notes}))
    folders = {system: _folder(scratch) for system in systems}
    loaded = {name: _measure("load", name, folder, size, scratch / "vectors.npy") for name, folder in folders.items()}
    embedding, rules = loaded["heedful"]["embedding_seconds"], loaded["heedful"]["rules"]
    print(f"\n{size:,} notes, {rules:,} rules. Embedding alone: {size / embedding:,.0f} a second.\n")
    print(_HEADER, "|---" * 8 + "|", sep="\n")
    for system, folder in folders.items():
        cold, used = _cold(system, folder), _measure("use", system, folder, requests)
        bare = loaded[system]["bulk_seconds_bare"]
        cells = [
            *(f"{used[name]:,.1f} ({used[name + '_bare']:,.1f})" for name in ("search_p50", "search_p95", "write_p50")),
            f"{size / (bare + embedding):,.0f} ({size / bare:,.0f})",
            f"{cold:.2f}",
            f"{used['memory_mb']:,.0f}",
            f"{loaded[system]['disk_mb']:,.0f}",
        ]
        print(f"| {system} | {' | '.join(cells)} |", flush=True)
    _by_need(_measure("by_need", folders["heedful"], requests))


def _by_need(found: dict[str, float]) -> None:
    print(f"\n{found['share_second']:.0%} of recalls need the second model.")
    print(f"Memory: {found['memory_first_mb']:,.0f} MB without it, and {found['memory_mb']:,.0f} MB with it.")
    _ratio("p50 of the others", found["no_second_p50"], "their embedding", found["embedding_p50"])
    for name, which in (("no_second", "that need no second model"), ("no_rule", "that no rule is near")):
        if f"{name}_p95" in found:
            _ratio(f"p95 of {found[f'{name}_count']} {which}", found[f"{name}_p95"], "p50", found[f"{name}_p50"])


def _many_rules(scratch: str) -> None:
    many, one = _folder(scratch), _folder(scratch)
    _measure("load_rules", many, 3000)
    _measure("load_rules", one, 1)
    _ratio("\ncold, 3,000 rules", 1000 * _cold("heedful", many), "one rule", 1000 * _cold("heedful", one))


def _cold(system: str, folder: Path) -> float:
    if system == "heedful":
        query = "Who looks after the delivery van?"
        return _wall_time("-m", "heedful", "recall", query, "--store", folder / "store.db")
    return _wall_time(Path(__file__).with_name("measures.py"), "cold", system, folder)


def _folder(parent: str | Path) -> Path:
    return Path(tempfile.mkdtemp(dir=parent))


def _run(*arguments: object) -> str:
    return subprocess.run([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, check=True, text=True).stdout


def _measure(*arguments: object) -> dict[str, float]:
    return json.loads(_run(Path(__file__).with_name("measures.py"), *arguments).splitlines()[-1])


def _wall_time(*arguments: object) -> float:
    """The median of three new processes, or the first alone if it is slow."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 10:
        start = time.perf_counter()
        _run(*arguments)
        times.append(time.perf_counter() - start)
    return median(times)


def _ratio(name: str, time: float, other_name: str, other: float) -> None:
    print(f"{name}: {time:.1f} ms; {other_name}: {other:.1f} ms; ratio {time / other:.2f}", flush=True)


if __name__ == "__main__":
    main()
