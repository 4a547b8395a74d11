"""The options that commands share, and reading their values."""

import json
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce, wraps
from typing import TYPE_CHECKING, Any

import click

import heedful
from heedful.cli.parsing import Decorator
from heedful.core.checks import MAX_NOTE
from heedful.core.encodings import UNICODE, decoded
from heedful.core.errors import InputError
from heedful.core.notes import OnUnlabelled

if TYPE_CHECKING:
    from heedful.store import Store


@dataclass(frozen=True)
class Location:
    """What the common options say."""

    store: str | None
    namespace: str | None
    embedder: str | None
    clearance: list[str] | None

    def open(self, *, create: bool = False, **settings: Any) -> "Store":
        """Only a command that adds something should `create`, so that a mistyped path is not an empty store."""
        return heedful.open(
            self.store,
            namespace=None if self.namespace is None else self.namespace.split("/"),
            clearance=self.clearance,
            embedder=self.embedder,
            create=create,
            **settings,
        )


def together(*decorators: Decorator) -> Decorator:
    return lambda function: reduce(lambda inner, decorate: decorate(inner), reversed(decorators), function)


def flag(*names: str, help: str) -> Decorator:
    return click.option(*names, is_flag=True, default=False, help=help)


def one_of(choices: Iterable[str]) -> "click.Choice[str]":
    return click.Choice([str(choice) for choice in choices])


def repeated(*names: str, metavar: str, help: str) -> Decorator:
    """An option that may be given many times. The command gets a list, or None."""
    return click.option(
        *names, multiple=True, metavar=metavar, help=help, callback=lambda _, __, all: list(all) or None
    )


def listed(*names: str, metavar: str, help: str) -> Decorator:
    """The same, where each value may also be a list with commas."""

    def split(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[str] | None:
        return " ".join(given).replace(",", " ").split() if given else None

    return click.option(*names, multiple=True, metavar=metavar, help=help, callback=split)


def json_object(text: str) -> dict[str, Any]:
    if not isinstance(value := _json(text), dict):
        raise click.BadParameter("""this must be a JSON object, in quotes: '{"name": "value"}'""")
    return value


def json_list(text: str) -> list[Any]:
    if not isinstance(value := _json(text), list):
        raise click.BadParameter("""this must be a JSON list, in quotes: '[{"tool": "name"}]'""")
    return value


def _json(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def rule_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command `rule_settings`, the keywords of `heedful.open` from --rules-file and --guesses."""

    @click.option("--rules-file", metavar="FILE", help="a YAML file of triggers, exemptions and examples")
    @click.option("--guesses", type=one_of(("enforce", "ask", "advise")), help="the most that a guess may do")
    @wraps(function)
    def gathered(**given: Any) -> Any:
        settings = {name: value for name in ("rules_file", "guesses") if (value := given.pop(name))}
        return function(rule_settings=settings, **given)

    return gathered


json_option = flag("--json", "as_json", help="print JSON")
config_option = click.option("--config", metavar="FILE", help="a heedful.toml (default: HEEDFUL_CONFIG)")
where_option = click.option(
    "--where", type=json_object, metavar="JSON", help="""a metadata filter: '{"team": "ops"}'"""
)
unlabelled_option = click.option(
    "--on-unlabelled",
    type=one_of(OnUnlabelled),
    default="repair",
    help="what to do with a sensitive note that lacks authority labels (default: repair)",
)


def store_options(*, clearance: bool = False) -> Decorator:
    """Give a command `location`, from --store, --namespace, --embedder and perhaps --clearance; and `as_json`."""

    def gathering(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def gathered(**given: Any) -> Any:
            cleared = given.pop("clearance") if clearance else None
            location = Location(given.pop("store"), given.pop("namespace"), given.pop("embedder"), cleared)
            return function(location=location, **given)

        return gathered

    return together(
        click.option("--store", metavar="PATH", help="a file or URL (default: HEEDFUL_STORE, else your data folder)"),
        click.option("--namespace", metavar="NAME", help="nested names are written acme/alice"),
        click.option(
            "--embedder", metavar="NAME", help="such as ollama:MODEL (default: HEEDFUL_EMBEDDER, else minilm)"
        ),
        *([listed("--clearance", metavar="KINDS", help="kinds to show, such as health,personal")] if clearance else []),
        json_option,
        gathering,
    )


def text_or_stdin(text: str) -> str:
    """The argument, or standard input if it is `-`, which keeps a secret out of the shell's history."""
    if text != "-":
        return text
    most = 4 * MAX_NOTE + 4
    data = sys.stdin.buffer.read(most + 1)
    if len(data) > most:
        raise InputError(f"The input is past the limit of {MAX_NOTE:,} characters. For a file, use `heedful import`.")
    if (piped := decoded(data, UNICODE)) is None:
        raise InputError("The input is not UTF-8. Convert it, or read the file with `heedful import`.")
    return str(piped).replace("\r\n", "\n").strip("\n")
