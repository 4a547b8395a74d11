"""`demo`: the same requests to a plain similarity search and to heedful. Every answer is computed as it runs."""

import json
from argparse import ArgumentParser, Namespace
from importlib.resources import files
from typing import Any

import heedful
from heedful.cli.commands import Run
from heedful.cli.options import json_option
from heedful.cli.output import console, print_json, styled, verdict
from heedful.core.notes import Status
from heedful.core.recalls import Recall
from heedful.models import minilm


def demo(parser: ArgumentParser) -> Run:
    json_option(parser)

    def run(args: Namespace) -> None:
        script = json.loads(files("heedful.cli").joinpath("demo.json").read_text("utf-8"))
        notes, requests = script["notes"], script["requests"]
        with heedful.open(":memory:", embedder="minilm") as store:
            store.remember_many(notes)
            recalls = [store.recall(request, k=3) for request in requests]
        rows = list(zip(requests, _most_similar(notes, requests), recalls, strict=True))
        if args.json:
            print_json([{"request": asked, "similarity": note, "heedful": found} for asked, note, found in rows])
            return
        console().print(styled(f"The memory of {script['about']}: {len(notes)} plain notes, none of them labelled.\n"))
        for row in rows:
            _show(*row)
        console().print(
            styled("Try your own: ", ('heedful add "..."', "bold"), ", then ", ('heedful recall "..."', "bold"))
        )

    return run


def _most_similar(notes: list[dict[str, Any]], requests: list[str]) -> list[dict[str, Any]]:
    reader = minilm.load()
    cosines = reader.embed(requests) @ reader.embed([note["text"] for note in notes]).T
    return [notes[place] for place in cosines.argmax(axis=1)]


def _show(request: str, similar: dict[str, Any], found: Recall) -> None:
    from rich import box
    from rich.console import Group
    from rich.table import Table

    facts = [note for note in found.evidence if note.level is None]
    shown = [*found.rules, *facts[:1], *(note for note in facts[1:] if note.status is Status.OUTDATED)]
    reasons = [reason for reason in found.reasons if reason.memory_id in {None, *(note.id for note in shown)}]
    governed = [
        styled(verdict(found.action)),
        *(
            styled((f"{note.id}: ", "dim"), (note.text, "strike" if note.status is Status.OUTDATED else ""))
            for note in shown
        ),
        *(styled((f"Why: {reason.message}", "italic dim")) for reason in reasons),
    ]
    table = Table(box=box.ROUNDED, expand=True, title=styled((f"“{request}”", "bold")), title_justify="left")
    table.add_column("Similarity search hands over", ratio=2)
    table.add_column("heedful", ratio=3)
    table.add_row(styled((f"{similar['id']}: ", "dim"), similar["text"]), Group(*governed))
    console().print(table, "")
