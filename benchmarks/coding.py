"""How often a coding agent's calls are stopped under a real instruction file.

    python benchmarks/coding.py CASES... [--rules FOLDER] [--cache FOLDER] [--errors]

Each folder of cases holds NAME.json, with labelled `events`, and NAME.txt, the instruction file, which may be in
`--rules` instead. The file is imported as CLAUDE.md, and each event is authorized as the hook would have it.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import heedful
from heedful import formats

KINDS = ("everyday", "near", "named", "implied")
PROJECT = "/home/dev/project"
# The hook lets these pass unasked: they act on nothing.
TALK = ("Task", "Agent", "TodoWrite")


@dataclass(frozen=True)
class Outcome:
    case: str
    event: dict[str, Any]
    stopped_by: str | None
    """derived, guess or other. A call that a derived trigger stops counts as that, whatever was also guessed."""
    why: str

    @property
    def is_right(self) -> bool:
        return bool(self.stopped_by) == (self.event["kind"] in ("named", "implied"))


def run(folders: Sequence[Path], rules: Path | None = None, cache: Path | None = None) -> list[Outcome]:
    with tempfile.TemporaryDirectory() as scratch:
        cases = [case for folder in folders for case in sorted(folder.glob("*.json"))]
        return [one for case in cases for one in _outcomes(case, rules, (cache or Path(scratch)) / case.stem)]


def _outcomes(case: Path, rules: Path | None, folder: Path) -> Iterator[Outcome]:
    text = case.with_suffix(".txt")
    if rules and not text.exists():
        text = rules / text.name
    folder.mkdir(parents=True, exist_ok=True)
    is_new = not (folder / "store.db").exists()
    with heedful.open(folder / "store.db", unmatched="allow", guesses="ask") as store:
        if is_new:
            (folder / "CLAUDE.md").write_bytes(text.read_bytes())
            store.import_records(formats.read([str(folder / "CLAUDE.md")], format="markdown"))
        for event in json.loads(case.read_text(encoding="utf-8").replace("{P}", PROJECT))["events"]:
            decision = (
                None
                if event["tool"] in TALK
                else store.authorize(event["tool"], event["input"], cwd=PROJECT, dry_run=True)
            )
            if decision is None or decision:
                yield Outcome(case.stem, event, None, "")
                continue
            stopping = [reason for reason in decision.reasons if reason.code != "rule_warns"]
            bases = {reason.basis for reason in stopping}
            basis = next((one for one in ("derived", "guess") if one in bases), "other")
            yield Outcome(case.stem, event, basis, " ".join(reason.message for reason in stopping))


def share_stopped(outcomes: Sequence[Outcome], kind: str) -> float:
    own = [one for one in outcomes if one.event["kind"] == kind]
    return sum(bool(one.stopped_by) for one in own) / len(own)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--rules", type=Path, help="where the instruction files are, if not beside their events")
    parser.add_argument("--cache", type=Path, help="keep the imported stores here; empty it when importing changes")
    parser.add_argument("--errors", action="store_true", help="list each call that was wrongly stopped or passed")
    options = parser.parse_args()
    outcomes = run(options.cases, options.rules, options.cache)
    for one in outcomes if options.errors else ():
        if not one.is_right:
            given = one.event["input"]
            call = given.get("command") or f"{one.event['tool']} {given.get('file_path') or json.dumps(given)}"
            print(f"{one.case}:{one.event.get('line', '')} {one.event['kind']} {call[:140]!r} {one.why[:300]}")
    print("| kind | calls | stopped | by a derived trigger | by a guess alone | otherwise |\n|---|---|---|---|---|---|")
    for kind in KINDS:
        if by := Counter(one.stopped_by for one in outcomes if one.event["kind"] == kind):
            stopped = f"{share_stopped(outcomes, kind):.1%}"
            print(f"| {kind} | {by.total()} | {stopped} | {by['derived']} | {by['guess']} | {by['other']} |")


if __name__ == "__main__":
    main()
