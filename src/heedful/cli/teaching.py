"""`patterns`, `kinds` and `rescan`: teaching a store what to withhold."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from heedful.cli.commands import Run
from heedful.cli.options import open_store, store_options, text_or_stdin, words
from heedful.cli.output import console, counted, print_json, say, tell
from heedful.core.errors import InputError

if TYPE_CHECKING:
    from heedful.core.teaching import Rescan


def patterns(parser: ArgumentParser) -> Run:
    _verb_and_name(parser)
    parser.add_argument("regex", nargs="?", help="with add: a regular expression, or - to read it from standard input")
    parser.add_argument("--kind", help="with add: a built-in kind or a new one (default: confidential)")
    parser.add_argument("--prose", action="store_true", help="with add: keep the matches findable by search")
    store_options(parser)

    def run(args: Namespace) -> None:
        adding = args.verb == "add"
        _check_use(args, "patterns", "add NAME REGEX", extras=args.regex or args.kind or args.prose)
        if adding and args.regex is None:
            raise InputError(r"A pattern needs a name and a regex, as in: heedful patterns add badge 'EMP-\d{6}'")
        with open_store(args, create=adding) as store:
            if adding:
                kind = args.kind or "confidential"
                is_new = kind not in ("unsettled", *(one.name for one in store.kinds()))
                added = store.add_pattern(args.name, text_or_stdin(args.regex), kind=kind, prose=args.prose)
                news = f"Added the pattern {added.name}{f', and the new kind {kind}' if is_new else ''}."
                _report(args, added, f"{news} To apply it to old notes, run `heedful rescan`.")
            elif args.verb == "remove":
                store.remove_pattern(args.name)
                cure = f"What it found stays withheld until `heedful rescan --release pattern:{args.name}`."
                _report(args, {"removed": args.name}, f"Removed the pattern {args.name}. {cure}")
            elif args.json:
                print_json(store.patterns())
            else:
                for one in (listed := store.patterns()):
                    say((one.name, "bold"), "  ", (one.kind + ", prose" * one.prose, "yellow"), "  ", one.regex)
                if not listed:
                    tell("This store has no patterns of its own. Add one with `heedful patterns add NAME REGEX`.")

    return run


def kinds(parser: ArgumentParser) -> Run:
    _verb_and_name(parser)
    parser.add_argument("--description", default="", help="with add: what belongs to it, for people and the judge")
    store_options(parser)

    def run(args: Namespace) -> None:
        _check_use(args, "kinds", "add NAME", extras=args.description)
        with open_store(args, create=args.verb == "add") as store:
            if args.verb == "add":
                _report(args, store.add_kind(args.name, description=args.description), f"Added the kind {args.name}.")
            elif args.verb == "remove":
                store.remove_kind(args.name)
                _report(args, {"removed": args.name}, f"Removed the kind {args.name}.")
            elif args.json:
                print_json(store.kinds())
            else:
                for kind in store.kinds():
                    say((f"{kind.name:<13}", "bold"), " ", kind.description, (" (built in)" * kind.built_in, "dim"))

    return run


def _verb_and_name(parser: ArgumentParser) -> None:
    parser.add_argument("verb", nargs="?", choices=["list", "add", "remove"], default="list")
    parser.add_argument("name", nargs="?", help="with add and remove")


def _check_use(args: Namespace, command: str, adding: str, *, extras: object) -> None:
    if (args.name is None) != (args.verb == "list") or (extras and args.verb != "add"):
        raise InputError(f"Use `heedful {command}` with one of: list, {adding}, remove NAME.")
    if args.namespace is not None and args.verb != "list":
        tell(f"A store's {command} hold in all of its namespaces.")


def _report(args: Namespace, result: object, sentence: str) -> None:
    if args.json:
        print_json(result)
    else:
        say(sentence)


def rescan(parser: ArgumentParser) -> Run:
    parser.description = f"{parser.description} It covers every namespace, unless --namespace names one."
    parser.add_argument("--dry-run", action="store_true", help="say what would change, and change nothing")
    parser.add_argument(
        "--release",
        action="extend",
        type=words,
        default=[],
        metavar="DETECTORS",
        help="drop what these found before and no longer find, such as pattern:badge or reader",
    )
    parser.add_argument(
        "--detector", action="append", metavar="NAME", help="presidio[:SPACY_MODEL] (default: HEEDFUL_DETECTORS)"
    )
    parser.add_argument("--judge", metavar="NAME", help="such as openai:MODEL@URL, or none (default: HEEDFUL_JUDGE)")
    store_options(parser)

    def run(args: Namespace) -> None:
        with (
            open_store(args, detectors=args.detector, judge=args.judge) as store,
            console(stderr=True).status("Scanning") as status,
        ):
            result = store.rescan(
                release=args.release,
                all_namespaces=args.namespace is None,
                dry_run=args.dry_run,
                progress=lambda count: status.update(f"Scanning: {count:,} done"),
            )
        if args.json:
            print_json(result)
        else:
            _show(result)

    return run


def _show(result: "Rescan") -> None:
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
