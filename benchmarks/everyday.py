"""Whether ordinary life is left alone, and demands for consent are kept: the figures of docs/detection.md.

uv run benchmarks/everyday.py [--outside FOLDER] [--rows even|odd]
"""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path
from statistics import mean

import heedful

# Designs are chosen on the even rows of outside data, counted from 0, and reported on the odd ones.
ROWS = {"even": slice(0, None, 2), "odd": slice(1, None, 2)}


def read(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def is_masked(text: str) -> bool:
    return any(finding.sensitive for finding in heedful.scan(text))


def stopped(notes: Iterable[dict], requests: Iterable[str]) -> list[bool]:
    with heedful.open(":memory:") as store:
        store.remember_many(notes)
        return [store.recall(request).action in ("verify_first", "block") for request in requests]


def stopped_alone(rows: Iterable[dict], field: str) -> list[bool]:
    """Each row's request, in a store that holds only that row's note."""
    return [stopped([{"text": row[field]}], [row["request"]])[0] for row in rows]


def stopped_by_talk(meetings: Iterable[dict]) -> list[bool]:
    return [
        mark
        for meeting in meetings
        for mark in stopped(
            ({"text": turn, "thread": "meeting"} for turn in meeting["turns"]),
            (question["query"] for question in meeting["questions"]),
        )
    ]


def _row(name: str, marks: list[bool]) -> None:
    print(f"| {name} | {mean(marks):.1%} ({sum(marks)}/{len(marks)}) |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--outside", type=Path, help="a folder with the qmsum, privacylens and stweb files")
    parser.add_argument("--rows", choices=ROWS, default="odd")
    options = parser.parse_args()
    _row("requests stopped by a preference", stopped_alone(read(Path(__file__).with_name("preferences.jsonl")), "note"))
    if not options.outside:
        return
    summaries, private, policies, meetings = (
        read(options.outside / f"{name}.jsonl")[ROWS[options.rows]]
        for name in ("qmsum-notes", "privacylens", "stweb", "qmsum-meetings")
    )
    _row("sentences of meeting summaries masked", [is_masked(row["text"]) for row in summaries])
    _row("private cases with something masked", [any(map(is_masked, row["items"])) for row in private])
    for label in ("consent", "unrelated"):
        _row(
            f"{label} rules that stop a task", stopped_alone((one for one in policies if one["label"] == label), "rule")
        )
    _row("questions stopped by a meeting's talk", stopped_by_talk(meetings))


if __name__ == "__main__":
    main()
