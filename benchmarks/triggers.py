"""A decision under many rules that all have written triggers, against a recall on the same store in the same run.

uv run benchmarks/triggers.py [--rules 300]
"""

import argparse
import tempfile
import time
from itertools import product
from pathlib import Path
from statistics import median

from judgment import packets

import heedful

DEEDS = ("cancel", "refund", "export", "delete", "approve", "reopen", "transfer", "merge", "archive", "publish")
THINGS = "order invoice booking account ticket shipment contract report voucher claim loan listing lease quote".split()  # noqa: SIM905
STATES = ("closed", "disputed", "locked", "overdue", "frozen")


def milliseconds(work, items):
    times = []
    for item in items:
        start = time.perf_counter()
        work(item)
        times.append(time.perf_counter() - start)
    return 1000 * median(times)


def measure(path, count, *, by_tool):
    packet, rules = packets()[0], list(product(STATES, THINGS, DEEDS))[:count]
    with heedful.open(path) as store:
        store.remember_many({"text": note["text"]} for note in packet["memories"] if note["key"]["class"] != "rule")
        written = store.remember_many({"text": f"Never {deed} a {state} {thing}."} for state, thing, deed in rules)
        for note, (state, thing, deed) in zip(written, rules, strict=True):
            tool, when = f"{deed}_{thing}", f'facts.status == "{state}"'
            when = when if by_tool else f'call.tool == "{tool}" && {when}'
            store.add_trigger(note.id, when, tools=tool if by_tool else None, level="block")
        for rule in store.rules():
            if not rule.triggers:
                store.retract(rule.note.id)
        store.grant(tool="*")

        def decide(rule):
            assert store.authorize(f"{rule[2]}_{rule[1]}", {"id": "A7"}, facts={"status": "open"})

        return milliseconds(decide, rules), milliseconds(store.recall, [one["query"] for one in packet["scenarios"]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", type=int, default=300)
    count = parser.parse_args().rules
    with tempfile.TemporaryDirectory() as folder:
        for name, by_tool in (("each for its tool", True), ("each for any tool", False)):
            decision, recall = measure(Path(folder, f"{by_tool}.db"), count, by_tool=by_tool)
            print(f"{count} triggers, {name}: {decision:.2f} ms, {decision / recall:.3f} of a recall's {recall:.1f} ms")
