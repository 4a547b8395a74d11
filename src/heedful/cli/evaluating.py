"""`eval`."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stdout
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heedful.cli.commands import Run
from heedful.cli.options import open_store, store_options, words
from heedful.cli.output import print_json, tell
from heedful.core.checks import MAX_K, check_count
from heedful.core.errors import InputError

if TYPE_CHECKING:
    from heedful.evaluation.running import Result

_FAILED = 1


def evaluate(parser: ArgumentParser) -> Run:
    parser.add_argument(
        "packets",
        nargs="*",
        metavar="PACKET",
        help="JSON or YAML, a CSV of questions for --store, or a folder of them (default: five bundled packets)",
    )
    parser.add_argument(
        "--strategy",
        action="append",
        metavar="NAME",
        help="heedful, a baseline, a pattern such as 'bm25-*', all, or your own module:function; repeatable",
    )
    parser.add_argument("-k", "--k", type=int, default=5, help="the most notes in a context (default: 5)")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a report, as one self-contained page")
    parser.add_argument("--details", action="store_true", help="list the scenarios that went wrong; in JSON, all")
    parser.add_argument(
        "--fail-on",
        action="extend",
        type=words,
        metavar="MISTAKE[=N]",
        help="exit 1 if heedful, or each --strategy, makes more than N (default: 0), such as false_certainty",
    )
    store_options(parser)
    return _run


def _run(args: Namespace) -> int:
    from heedful.cli.evaluating_frames import show_frames
    from heedful.cli.scoreboard import show_results
    from heedful.evaluation import files, gates
    from heedful.evaluation.frames import evaluate_frames, is_about_frames
    from heedful.evaluation.records import as_record
    from heedful.evaluation.running import totals

    limits = [gates.read_gate(text) for text in args.fail_on or ()]
    paths = files.locate(args.packets)
    if args.html:
        _check_destination(args.html)
    documents = {name: files.read_document(path) for name, path in paths.items()}
    on_frames = {paths[name]: documents.pop(name) for name in paths if is_about_frames(documents[name])}
    if args.html and not documents:
        raise InputError("--html reports on packets, and these are frame fixtures. Use --json.")
    frames = evaluate_frames(on_frames) if on_frames else None
    results = _score(documents, args) if documents else []
    summed = totals(results)

    if args.json:
        records = [as_record(result, details=args.details) for result in results]
        print_json({"results": records, "totals": [as_record(total) for total in summed], "frames": frames})
    elif results:
        show_results(results, summed, each_packet=bool(args.packets), details=args.details)
    if frames and not args.json:
        show_frames(frames)
    if args.html:
        _write_report(args.html, results)

    gated = [total for total in summed if args.strategy or total.strategy == "heedful"]
    problems = [f"{total.strategy} crashed {total.crashed}" for total in summed if total.crashed]
    problems += gates.breaches(limits, gated, [frames.failed] if frames else [])
    for problem in problems:
        tell(problem)
    return _FAILED if problems else 0


def _score(documents: dict[str, Any], args: Namespace) -> list["Result"]:
    from heedful.evaluation import strategies
    from heedful.evaluation.memories import notes_of
    from heedful.evaluation.parsing import parse_packet
    from heedful.evaluation.running import run

    # What a user's strategy prints must not end up in the JSON.
    with ExitStack() as stack, redirect_stdout(sys.stderr):
        existing = cache(lambda: notes_of(stack.enter_context(open_store(args))))
        packets = [parse_packet(name, document, existing) for name, document in documents.items()]
        asks_store = any(section.world.store for packet in packets for section in packet.sections)
        if args.store and not asks_store:
            tell("These packets bring their own memories, so --store is not read.")
        chosen = strategies.choose(
            args.strategy or strategies.DEFAULT,
            k=check_count(args.k, "k", most=MAX_K),
            embedder=args.embedder,
            existing_store=asks_store,
        )
        results = []
        for place, packet in enumerate(packets, 1):
            if sys.stderr.isatty():
                tell(f"Scoring {packet.name} ({place} of {len(packets)})")
            results += [run(packet, strategy) for strategy in chosen]
        return results


def _check_destination(path: Path) -> None:
    """`--html a.json b.json` must not overwrite a.json, nor a long run end with nowhere to write."""
    if path.suffix.lower() not in (".html", ".htm") and path.is_file():
        raise InputError(f"--html would overwrite {path}, which is not a page. Name a file such as report.html.")
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}. Name a file in a folder that exists.")


def _write_report(path: Path, results: Sequence["Result"]) -> None:
    from heedful.evaluation.report import report

    page = report(results)
    try:
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name another file.") from None
    tell(f"Wrote {path}")
