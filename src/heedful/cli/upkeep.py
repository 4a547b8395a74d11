"""`copy`, `backup` and `check`. Each works on the whole store, whatever the namespace."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

from heedful.cli.commands import Run
from heedful.cli.options import open_store, store_options
from heedful.cli.output import console, counted, print_json, say, tell
from heedful.core.errors import InputError

if TYPE_CHECKING:
    from heedful.core.records import Copy
    from heedful.store import Store

_DAMAGED = 1


def copy(parser: ArgumentParser) -> Run:
    parser.add_argument("source", nargs="?", help="a file or a postgresql:// URL (default: the store)")
    parser.add_argument("target", help="a file or a postgresql:// URL, new or unused")
    store_options(parser)

    def run(args: Namespace) -> None:
        if args.source is not None and args.store is not None:
            raise InputError("Name the source once: before the target, or with --store.")
        args.store = args.store if args.source is None else args.source
        with _whole_store(args) as store:
            _run_copy(store.copy, args)

    return run


def backup(parser: ArgumentParser) -> Run:
    parser.add_argument("target", metavar="FILE", help="a new file; it is a store, with the withheld text in it")
    store_options(parser)

    def run(args: Namespace) -> None:
        with _whole_store(args) as store:
            _run_copy(store.backup, args)

    return run


def check(parser: ArgumentParser) -> Run:
    parser.epilog = "The exit status is 0 for a sound store, 1 for a damaged one, and 2 if it cannot be opened."
    store_options(parser)

    def run(args: Namespace) -> int:
        with open_store(args) as store, console(stderr=True).status("Checking"):
            result = store.check()
        if args.json:
            print_json(result)
        elif result.ok:
            say(f"The store is sound: {counted(result.notes, 'note')}.")
        else:
            for problem in result.problems:
                say(problem)
            tell("The store is damaged. Keep it as it is, and restore a backup elsewhere with `heedful copy`.")
        return 0 if result.ok else _DAMAGED

    return run


def _whole_store(args: Namespace) -> "Store":
    if args.namespace is not None:
        raise InputError("This copies every namespace, so it takes no --namespace. For one, use `heedful export`.")
    return open_store(args)


def _run_copy(method: Callable[..., "Copy"], args: Namespace) -> None:
    with console(stderr=True).status("Copying") as status:
        done = method(args.target, progress=lambda rows: status.update(f"Copying: {rows:,} rows done"))
    if args.json:
        print_json(done)
    else:
        say(f"Copied {counted(done.notes, 'note')}, with their history, grants and trail, to {done.target}")
