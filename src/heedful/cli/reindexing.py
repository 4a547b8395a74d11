"""`reindex`."""

from argparse import ArgumentParser, Namespace

from heedful.cli.commands import Run
from heedful.cli.options import open_store, store_options
from heedful.cli.output import console, counted, print_json, say


def reindex(parser: ArgumentParser) -> Run:
    store_options(parser)

    def run(args: Namespace) -> None:
        with open_store(args) as store, console(stderr=True).status("Embedding") as status:
            done = store.reindex(progress=lambda count: status.update(f"Embedding: {count:,} done"))
        if args.json:
            print_json({"reindexed": done})
        else:
            say(f"Embedded {counted(done, 'note')} again.")

    return run
