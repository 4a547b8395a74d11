"""How exactly secrets are withheld, by heedful, detect-secrets and Presidio: the figures of docs/detection.md.

uv run --extra presidio --with detect-secrets benchmarks/withholding.py [NOTES.jsonl ...]

Each line of a file has a note's `text`, its `secrets`, and the words to `keep`. A note with no secrets is a look-alike.
This file cannot be called secrets.py, which would hide the standard module from every benchmark.
"""

import argparse
import json
import re
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from detect_secrets.core.scan import scan_file
from detect_secrets.settings import default_settings
from judgment import Spans, masked, presidio_spans

import heedful
from heedful.detectors.detection import find_shapes
from heedful.secrets.mask import pieces

NOTES = Path(__file__).with_name("secret-notes.jsonl")
LONGEST = 200_000
AWKWARD = ("password=", "password is ", 'token="', "://a:b@@", "mysql -pa1 ", "door code 12 ", "| pin ", "<pw>", "aB3")


def heedful_spans(text: str) -> list[tuple[int, int]]:
    return [(piece.start, piece.end) for piece in pieces(text, heedful.scan(text))]


def detect_secrets_spans(text: str) -> list[tuple[int, int]]:
    """With its default plugins and filters, and no verification. It reads files, and gives values but no places."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "note.txt")
        file.write_text(text, encoding="utf-8")
        found = {secret.secret_value for secret in scan_file(str(file))}
    return [place.span() for value in found if value for place in re.finditer(re.escape(value), text)]


def measure(notes: list[dict], find: Spans) -> dict[str, list[bool]]:
    marks = defaultdict(list)
    for note in notes:
        text, spans = note["text"], find(note["text"])
        shown, values = masked(text, lambda _, spans=spans: spans), {text[start:end] for start, end in spans}
        marks["values withheld"] += (secret not in shown for secret in note["secrets"])
        marks["exactly the value"] += (secret in values for secret in note["secrets"])
        marks["neighbouring words kept"] += (words in shown for words in note["keep"])
        marks["look-alikes masked"] += [] if note["secrets"] else [bool(spans)]
    return marks


def growth(unit: str) -> float:
    """The detectors' time on the longest note made of this, over their time on a tenth of it."""
    times = []
    for length in (LONGEST // 10, LONGEST):
        text, start = (unit * length)[:length], time.process_time()
        find_shapes(text)
        times.append(time.process_time() - start)
    return times[1] / times[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path, nargs="*", default=[NOTES])
    finders = {"heedful": heedful_spans, "detect-secrets": detect_secrets_spans, "Presidio": presidio_spans(None)}
    for file in parser.parse_args().notes:
        notes = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
        with default_settings():
            columns = [measure(notes, find) for find in finders.values()]
        print(f"| {file.name} |", " | ".join(finders), "|")
        for name in (name for name, marks in columns[0].items() if marks):
            cells = (f"{sum(one[name]) / len(one[name]):.0%} ({sum(one[name])}/{len(one[name])})" for one in columns)
            print(f"| {name} |", " | ".join(cells), "|")
    print(f"A note ten times as long takes at most {max(map(growth, AWKWARD)):.0f} times as long.")


if __name__ == "__main__":
    main()
