"""How click is used here: commands load on demand, and a usage error quotes no value, which may be a password."""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from importlib import import_module
from typing import Any

import click

import heedful
from heedful.cli.commands import COMMANDS, GROUPS
from heedful.core.errors import InputError

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

_OPTION_NAME = re.compile(r"--[a-z][a-z-]{0,30}|-[a-zA-Z]")
# A lone dash, a negative number and a text with a space, such as a list's item, are values though they start with `-`.
_VALUE = re.compile(r"(?s)(?!-).*|-|-\d*\.?\d+|.* .*")


def run(name: str | None, arguments: list[str]) -> int:
    group = _Commands("heedful", help="Long-term memory for AI agents that knows what it may act on.")
    root = _Context(group, info_name="heedful", help_option_names=["-h", "--help"], max_content_width=120)
    if name is None:
        print(f"heedful {heedful.__version__}" if "--version" in arguments else root.get_help())
        return 0
    chosen = group.get_command(root, name)
    try:
        with chosen.make_context(name, arguments, parent=root) as context:
            return chosen.invoke(context) or 0
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.UsageError as error:
        raise InputError(f"{_without_values(error)} `heedful {name} --help` lists the options.") from None


def command(function: Callable[..., int | None]) -> click.Command:
    """Make a command of a function, which may return an exit status. Its docstring follows the summary in its help."""
    return click.command(cls=_Command)(function)


def argument(name: str, help: str = "", **settings: Any) -> Decorator:
    return click.argument(name, cls=_Argument, about=help, **settings)


class _Argument(click.Argument):
    """Click's arguments have no help before 8.5."""

    def __init__(self, names: Sequence[str], about: str, **settings: Any) -> None:
        super().__init__(names, **settings)
        self.about = about


class _Formatter(click.HelpFormatter):
    def write_usage(self, prog: str, args: str = "", prefix: str | None = None) -> None:
        super().write_usage(prog, args, "usage: ")

    def write_heading(self, heading: str) -> None:
        super().write_heading(heading.lower())


class _Context(click.Context):
    formatter_class = _Formatter


class _Commands(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            guess = "".join(f" Did you mean {close}?" for close in get_close_matches(cmd_name, COMMANDS, n=1))
            raise InputError(f"There is no command of that name.{guess} `heedful --help` lists them.")
        module, function = COMMANDS[cmd_name][0].split(":")
        found: click.Command = getattr(import_module(f"heedful.cli.{module}"), function)
        return found

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return ["COMMAND", "[OPTIONS]"]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, commands in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), summary) for name, (_, summary) in commands.items()])
        formatter.write("\n`heedful COMMAND --help` shows a command's options; `--version` the version.\n")


class _Command(click.Command):
    context_class = _Context
    allow_extra_args = True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if super().parse_args(ctx, self._values_last(args)):
            raise click.UsageError("There are too many arguments. Put quotes around a text with spaces.")
        return []

    def _values_last(self, args: list[str]) -> list[str]:
        """Click alone takes "- buy milk" for an option, `-o=a` for the file `=a`, and `--id --json` for an id."""
        takes_value = {
            name for one in self.params if isinstance(one, click.Option) and not one.is_flag for name in one.opts
        }
        options, values, rest = [], [], iter(args)
        for word in rest:
            name, equals, value = word.partition("=")
            if word == "--":
                values += list(rest)
            elif name in takes_value:
                if not equals and not _VALUE.fullmatch(value := next(rest, "--")):
                    raise click.UsageError(f"{name} needs a value.")
                options += [name, value]
            elif _VALUE.fullmatch(word) and word[:2] not in takes_value:
                values.append(word)
            else:
                options.append(word)
        return [*options, "--", *values]

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_text(f"{COMMANDS[str(ctx.info_name)][1]}. {' '.join((self.help or '').split())}")
        if rows := [(one.human_readable_name, one.about) for one in self.params if isinstance(one, _Argument)]:
            with formatter.section("arguments"):
                formatter.write_dl(rows)


def _without_values(error: click.UsageError) -> str:
    if isinstance(error, click.NoSuchOption):
        named = error.option_name if _OPTION_NAME.fullmatch(error.option_name) else "of that name"
        guess = "".join(f" Did you mean {close}?" for close in list(error.possibilities or ())[:1])
        return f"There is no option {named}.{guess}"
    if not isinstance(error, click.BadParameter) or error.param is None:
        return error.message
    name = error.param.opts[-1] if isinstance(error.param, click.Option) else error.param.human_readable_name
    if isinstance(error, click.MissingParameter):
        return f"{name} is required."
    if isinstance(error.param.type, click.Choice):
        return f"{name}: invalid choice. Choose from {', '.join(error.param.type.choices)}."
    causes = {click.INT.name: "this must be a whole number", click.FLOAT.name: "this must be a number"}
    return f"{name}: {causes.get(error.param.type.name, error.message)}."
