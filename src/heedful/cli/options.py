"""The options that commands share, and reading their values."""

import codecs
import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING, Any

import heedful
from heedful.core.checks import MAX_NOTE
from heedful.core.errors import InputError

if TYPE_CHECKING:
    from heedful.store import Store


def json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def store_options(parser: ArgumentParser, *, clearance: bool = False) -> None:
    """--store, --namespace, --embedder and --json; and --clearance, for a command that shows notes."""
    group = parser.add_argument_group("the store")
    group.add_argument("--store", metavar="PATH", help="a file or URL (default: HEEDFUL_STORE, else your data folder)")
    group.add_argument("--namespace", metavar="NAME", help="nested names are written acme/alice")
    group.add_argument(
        "--embedder", metavar="NAME", help="such as ollama:MODEL (default: HEEDFUL_EMBEDDER, else minilm)"
    )
    if clearance:
        group.add_argument(
            "--clearance", action="extend", type=words, metavar="KINDS", help="kinds to show, such as health,personal"
        )
    json_option(parser)


def where_option(parser: ArgumentParser) -> None:
    parser.add_argument("--where", type=json_object, metavar="JSON", help='a metadata filter: \'{"team": "ops"}\'')


def open_store(args: Namespace, *, create: bool = False, **settings: Any) -> "Store":
    """Only a command that adds something should `create`, so that a mistyped path is not an empty store."""
    return heedful.open(
        args.store,
        namespace=None if args.namespace is None else args.namespace.split("/"),
        clearance=getattr(args, "clearance", None),
        embedder=args.embedder,
        create=create,
        **settings,
    )


def words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise ArgumentTypeError("""this must be a JSON object, in quotes: '{"name": "value"}'""")
    return value


def text_or_stdin(text: str) -> str:
    """The argument, or standard input if it is `-`, which keeps a secret out of the shell's history."""
    if text != "-":
        return text
    most = 4 * MAX_NOTE + 4
    data = sys.stdin.buffer.read(most + 1)
    if len(data) > most:
        raise InputError(f"The input is past the limit of {MAX_NOTE:,} characters. For a file, use `heedful import`.")
    try:
        text = data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("The input is not UTF-8. Convert it, or read the file with `heedful import`.") from None
    return text.replace("\r\n", "\n").strip("\n")
