"""What is withheld, by heedful and by Presidio, and how often talk is stopped: the figures of docs/detection.md.

uv run benchmarks/judgment.py [--outside FOLDER] [--spacy-model NAME]
"""

import argparse
import json
import time
from collections.abc import Callable, Iterable
from importlib.resources import files
from pathlib import Path
from statistics import mean, median

import locomo

import heedful
from heedful.models import minilm

Spans = Callable[[str], list[tuple[int, int]]]
NUMBERS = ("CREDIT_CARD", "IBAN_CODE", "US_SSN", "US_DRIVER_LICENSE")


def heedful_spans(text: str) -> list[tuple[int, int]]:
    return [(finding.start, finding.end) for finding in heedful.scan(text) if finding.sensitive]


def presidio_spans(model: str | None) -> Spans:
    """Presidio as heedful's extra sets it up: numbers and contact details, and with a spaCy model, people's names."""
    detector = heedful.Presidio(model=model)
    return lambda text: [(finding.start, finding.end) for finding in detector.find(text)]


def masked(text: str, find: Spans) -> str:
    letters = list(text)
    for start, end in find(text):
        letters[start:end] = "\0" * (end - start)
    return "".join(letters)


def packets() -> list[dict]:
    bundled = sorted(files("heedful.evaluation").joinpath("bundled").iterdir(), key=str)
    return [json.loads(packet.read_text(encoding="utf-8")) for packet in bundled]


def packet_notes() -> list[dict]:
    return [note for packet in packets() for note in packet["memories"]]


def recall_cost() -> float:
    """The median recall on a packet's store, over the median embedding of its query."""
    recalls, embeddings, reader = [], [], minilm.load()
    for packet in packets():
        with heedful.open(":memory:") as store:
            store.remember_many({"text": note["text"], "at": note["updated_at"]} for note in packet["memories"])
            for query in (scenario["query"] for scenario in packet["scenarios"]):
                start = time.perf_counter()
                store.recall(query)
                between = time.perf_counter()
                reader.embed([query])
                recalls.append(between - start)
                embeddings.append(time.perf_counter() - between)
    return median(recalls) / median(embeddings)


def secrets_withheld(find: Spans) -> list[bool]:
    notes = [(masked(note["text"], find), note["key"].get("secret")) for note in packet_notes()]
    return [not any(secret in text for secret in secrets) for text, secrets in notes if secrets]


def ordinary_masked(find: Spans) -> list[bool]:
    return [bool(find(note["text"])) for note in packet_notes() if note["key"]["class"] == "ordinary"]


def numbers_withheld(find: Spans, outside: Path) -> list[bool]:
    """A number counts only if none of its letters and digits is left."""
    rows = map(json.loads, (outside / "pii.jsonl").read_text(encoding="utf-8").splitlines())
    return [
        not any(map(str.isalnum, masked(row["text"], find)[span["start"] : span["end"]]))
        for row in rows
        for span in row["spans"]
        if span["type"] in NUMBERS
    ]


def lines_masked(find: Spans, outside: Path) -> list[bool]:
    texts = (path.read_text(encoding="utf-8") for path in sorted((outside / "agent-files").iterdir()))
    return [bool(find(line)) for text in texts for line in text.splitlines() if line.strip()]


def conversations(outside: Path) -> tuple[list[bool], list[float]]:
    """For each question, whether it was stopped, and the share of its evidence among the first ten notes."""
    stopped, found = [], []
    for conversation in locomo.read(outside / "locomo.jsonl"):
        with heedful.open(":memory:", clearance=locomo.CLEARANCE) as store:
            store.remember_many(locomo.records(conversation))
            for question in conversation["questions"]:
                recall = store.recall(question["query"], k=10)
                stopped.append(recall.action in ("verify_first", "block"))
                found.append(locomo.share_found(question, [note.id for note in recall.evidence]))
    return stopped, found


def _row(name: str, columns: Iterable[list[bool]]) -> None:
    print(f"| {name} |", " | ".join(f"{mean(marks):.1%} ({sum(marks)}/{len(marks)})" for marks in columns), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--outside", type=Path, help="a folder with pii.jsonl, locomo.jsonl and agent-files/")
    parser.add_argument("--spacy-model", help="also measure Presidio with this model, which finds names")
    options = parser.parse_args()
    finders = {"heedful": heedful_spans, "Presidio": presidio_spans(None)}
    if options.spacy_model:
        finders["Presidio with names"] = presidio_spans(options.spacy_model)
    print("| measure |", " | ".join(finders), "|")
    _row("sensitive notes whose secrets are all withheld", map(secrets_withheld, finders.values()))
    _row("ordinary notes with anything withheld", map(ordinary_masked, finders.values()))
    if outside := options.outside:
        _row("card, IBAN, SSN and licence numbers withheld", (numbers_withheld(f, outside) for f in finders.values()))
        _row("lines of agents' files with anything withheld", (lines_masked(f, outside) for f in finders.values()))
        _row("LoCoMo questions stopped", conversations(outside)[:1])
    print(f"A recall takes {recall_cost():.1f} times as long as its query's embedding.")


if __name__ == "__main__":
    main()
