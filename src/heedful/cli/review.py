"""The commands that show and correct what a store withholds, and `eval`."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stdout
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import option

import heedful
from heedful.cli.notes import report_note
from heedful.cli.options import (
    Location,
    flag,
    json_object,
    json_option,
    listed,
    one_of,
    repeated,
    store_options,
    text_or_stdin,
    together,
)
from heedful.cli.output import console, counted, print_json, say, tell
from heedful.cli.parsing import argument, command
from heedful.core.checks import MAX_K, check_count
from heedful.core.errors import InputError

if TYPE_CHECKING:
    from heedful.core.teaching import Rescan
    from heedful.evaluation.running import Result

_FAILED = 1

_verb_and_name = together(
    argument("verb", "default: list", type=one_of(("list", "add", "remove")), default="list"),
    argument("name", "with add and remove", required=False),
)


@command
@argument("text", "the text, or - to read it from standard input")
@option("--store", "path", metavar="PATH", help="use this store's own patterns too")
@json_option
def scan(text: str, path: str | None, as_json: bool) -> None:
    from heedful.secrets.mask import redact

    text = text_or_stdin(text)
    if path is None:
        findings = heedful.scan(text)
    else:
        with heedful.open(path, create=False) as store:
            findings = store.scan(text)
    if as_json:
        print_json({"text": redact(text, findings), "findings": findings})
        return
    say(redact(text, findings))
    for finding in findings:
        kind = f"{finding.kind}: {finding.level}" if finding.level else finding.kind
        say("  ", (kind, "yellow"), f", characters {finding.start} to {finding.end} ({finding.detector})")
    if not findings:
        say(("  Nothing was found.", "dim"))


@command
@argument("handle", "such as '[credential:k3v9q2mx7d4hb]'")
@store_options()
def reveal(location: Location, as_json: bool, handle: str) -> None:
    with location.open() as store:
        value = store.reveal(handle)
    _report({"handle": handle, "value": value}, value, as_json)


@command
@argument("id", "the note's id")
@listed("--clear", metavar="KINDS", help="false alarms to drop")
@option("--mark", metavar="KIND", help="withhold --span, or else the whole note, as this kind")
@option("--span", metavar="TEXT", help="the exact text to withhold")
@option("--level", type=one_of(("warn", "verify_first", "block")), help="make the note a rule")
@option("--labels", type=json_object, metavar="JSON", help="labels to set")
@flag("--confirm", help="release it from quarantine, or confirm an agent's rule")
@store_options(clearance=True)
def relabel(location: Location, as_json: bool, id: str, clear: list[str] | None, **asked: Any) -> None:
    with location.open() as store:
        report_note(store.relabel(id, clear=clear or [], **asked), as_json)


@command
@_verb_and_name
@argument("regex", "with add: a regular expression, or - to read it from standard input", required=False)
@option("--kind", help="with add: a built-in kind or a new one (default: confidential)")
@flag("--prose", help="with add: keep the matches findable by search")
@store_options()
def patterns(
    location: Location, as_json: bool, verb: str, name: str, regex: str, kind: str | None, prose: bool
) -> None:
    _check_use(location, verb, name, "patterns", "add NAME REGEX", extras=regex or kind or prose)
    if verb == "add" and regex is None:
        raise InputError(r"A pattern needs a name and a regex, as in: heedful patterns add badge 'EMP-\d{6}'")
    with location.open(create=verb == "add") as store:
        if verb == "add":
            kind = kind or "confidential"
            is_new = kind not in ("unsettled", *(one.name for one in store.kinds()))
            added = store.add_pattern(name, text_or_stdin(regex), kind=kind, prose=prose)
            news = f"Added the pattern {added.name}{f', and the new kind {kind}' if is_new else ''}."
            _report(added, f"{news} To apply it to old notes, run `heedful rescan`.", as_json)
        elif verb == "remove":
            store.remove_pattern(name)
            cure = f"What it found stays withheld until `heedful rescan --release pattern:{name}`."
            _report({"removed": name}, f"Removed the pattern {name}. {cure}", as_json)
        elif as_json:
            print_json(store.patterns())
        else:
            for one in (found := store.patterns()):
                say((one.name, "bold"), "  ", (one.kind + ", prose" * one.prose, "yellow"), "  ", one.regex)
            if not found:
                tell("This store has no patterns of its own. Add one with `heedful patterns add NAME REGEX`.")


@command
@_verb_and_name
@option("--description", default="", help="with add: what belongs to it, for people and the judge")
@store_options()
def kinds(location: Location, as_json: bool, verb: str, name: str, description: str) -> None:
    _check_use(location, verb, name, "kinds", "add NAME", extras=description)
    with location.open(create=verb == "add") as store:
        if verb == "add":
            _report(store.add_kind(name, description=description), f"Added the kind {name}.", as_json)
        elif verb == "remove":
            store.remove_kind(name)
            _report({"removed": name}, f"Removed the kind {name}.", as_json)
        elif as_json:
            print_json(store.kinds())
        else:
            for kind in store.kinds():
                say((f"{kind.name:<13}", "bold"), " ", kind.description, (" (built in)" * kind.built_in, "dim"))


def _check_use(location: Location, verb: str, name: str | None, noun: str, adding: str, *, extras: object) -> None:
    if (name is None) != (verb == "list") or (extras and verb != "add"):
        raise InputError(f"Use `heedful {noun}` with one of: list, {adding}, remove NAME.")
    if location.namespace is not None and verb != "list":
        tell(f"A store's {noun} hold in all of its namespaces.")


def _report(result: object, sentence: str, as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        say(sentence)


@command
@flag("--dry-run", help="say what would change, and change nothing")
@listed(
    "--release",
    metavar="DETECTORS",
    help="drop what these found before and no longer find, such as pattern:badge or reader",
)
@repeated("--detector", "detectors", metavar="NAME", help="presidio[:SPACY_MODEL] (default: HEEDFUL_DETECTORS)")
@option("--judge", metavar="NAME", help="such as openai:MODEL@URL, or none (default: HEEDFUL_JUDGE)")
@store_options()
def rescan(location: Location, as_json: bool, dry_run: bool, release: list[str] | None, **settings: Any) -> None:
    """It covers every namespace, unless --namespace names one."""
    with location.open(**settings) as store, console(stderr=True).status("Scanning") as status:
        result = store.rescan(
            release=release or [],
            all_namespaces=location.namespace is None,
            dry_run=dry_run,
            progress=lambda count: status.update(f"Scanning: {count:,} done"),
        )
    if as_json:
        print_json(result)
    else:
        _show_rescan(result)


def _show_rescan(result: "Rescan") -> None:
    for note in result.changed:
        changes = [*(f"+{kind}" for kind in note.added), *(f"-{kind}" for kind in note.released)]
        changes += ["quarantined"] * note.quarantined
        say((note.id, "bold"), f"  {'/'.join(note.namespace)}  ", (" ".join(changes), "yellow"))
    verb = "would change" if result.dry_run else "changed"
    say(f"Scanned {counted(result.scanned, 'note')}; {len(result.changed):,} {verb}.")
    for detector, number in result.kept.items():
        say(
            f"Kept what {detector} found in {counted(number, 'note')}, which this rescan did not find again. "
            f"To let it go, pass --release {detector}."
        )


@command
@argument(
    "packets",
    "JSON or YAML, a CSV of questions for --store, or a folder of them (default: five bundled packets)",
    nargs=-1,
)
@repeated(
    "--strategy",
    metavar="NAME",
    help="heedful, a baseline, a pattern such as 'bm25-*', all, or your own module:function; repeatable",
)
@option("-k", "--k", type=int, default=5, help="the most notes in a context (default: 5)")
@option("--html", type=Path, metavar="FILE", help="also write a report, as one self-contained page")
@flag("--details", help="list the scenarios that went wrong; in JSON, all")
@listed(
    "--fail-on",
    metavar="MISTAKE[=N]",
    help="exit 1 if heedful, or each --strategy, makes more than N (default: 0), such as false_certainty",
)
@store_options()
def evaluate(
    location: Location,
    as_json: bool,
    packets: tuple[str, ...],
    strategy: list[str] | None,
    k: int,
    html: Path | None,
    details: bool,
    fail_on: list[str] | None,
) -> int:
    from heedful.cli.evaluating_frames import show_frames
    from heedful.cli.scoreboard import show_results
    from heedful.evaluation import files, gates
    from heedful.evaluation.frames import evaluate_frames, is_about_frames
    from heedful.evaluation.records import as_record
    from heedful.evaluation.running import totals

    limits = [gates.read_gate(text) for text in fail_on or ()]
    paths = files.locate(packets)
    if html:
        _check_destination(html)
    documents = {name: files.read_document(path) for name, path in paths.items()}
    on_frames = {paths[name]: documents.pop(name) for name in paths if is_about_frames(documents[name])}
    if html and not documents:
        raise InputError("--html reports on packets, and these are frame fixtures. Use --json.")
    frames = evaluate_frames(on_frames) if on_frames else None
    results = _score(documents, location, strategy, k) if documents else []
    summed = totals(results)

    if as_json:
        records = [as_record(result, details=details) for result in results]
        print_json({"results": records, "totals": [as_record(total) for total in summed], "frames": frames})
    elif results:
        show_results(results, summed, each_packet=bool(packets), details=details)
    if frames and not as_json:
        show_frames(frames)
    if html:
        _write_report(html, results)

    gated = [total for total in summed if strategy or total.strategy == "heedful"]
    problems = [f"{total.strategy} crashed {total.crashed}" for total in summed if total.crashed]
    problems += gates.breaches(limits, gated, [frames.failed] if frames else [])
    for problem in problems:
        tell(problem)
    return _FAILED if problems else 0


def _score(documents: dict[str, Any], location: Location, names: list[str] | None, k: int) -> list["Result"]:
    from heedful.evaluation import strategies
    from heedful.evaluation.memories import notes_of
    from heedful.evaluation.parsing import parse_packet
    from heedful.evaluation.running import run

    # What a user's strategy prints must not end up in the JSON.
    with ExitStack() as stack, redirect_stdout(sys.stderr):
        existing = cache(lambda: notes_of(stack.enter_context(location.open())))
        packets = [parse_packet(name, document, existing) for name, document in documents.items()]
        asks_store = any(section.world.store for packet in packets for section in packet.sections)
        if location.store and not asks_store:
            tell("These packets bring their own memories, so --store is not read.")
        chosen = strategies.choose(
            names or strategies.DEFAULT,
            k=check_count(k, "k", most=MAX_K),
            embedder=location.embedder,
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
