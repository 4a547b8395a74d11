"""Whether a command only reads, writes or may do anything. One that the table does not vouch for is `execute`."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from heedful.calls.parse.table import section
from heedful.core.calls import ActionType

_SED_PRINT = re.compile(r"((\d+|\$|/[^/\\]*/)(,(\d+|\$|/[^/\\]*/))?)?[pqd]|s/[^/\\\[]*/[^/\\]*/[gip]*")


@cache
def _known() -> dict[str, Any]:
    table = section("any-action")
    unless = {name: pattern for names, pattern in table["reads_unless"].items() for name in names.split()}
    lists = {key: frozenset(table[key].split()) for key in ("reads", "writes", "git_writes")}
    return table | lists | {"reads_unless": unless}


def action_of(program: str, arguments: Sequence[str], *, literal: bool) -> ActionType:
    """`literal` says that the shell expands nothing in the arguments, so that no option can hide in them."""
    known = _known()
    if program in known["reads"] or (literal and _only_reads(program, arguments)):
        return ActionType.READ
    if program in known["writes"] or (program == "git" and arguments and arguments[0] in known["git_writes"]):
        return ActionType.WRITE
    return ActionType.EXECUTE


def _only_reads(program: str, arguments: Sequence[str]) -> bool:
    operands = [argument for argument in arguments if argument == "-" or not argument.startswith("-")]
    if program == "sed":
        options = set(arguments) - set(operands)
        return options <= {"-n", "-E", "-r"} and bool(operands and _SED_PRINT.fullmatch(operands[0]))
    if program == "uniq":
        return len(operands) < 2
    # Only these of git's own options are harmless: `-c` can name a program to run.
    while program == "git" and arguments and arguments[0] in ("-C", "--no-pager", "-P"):
        arguments = arguments[2 if arguments[0] == "-C" else 1 :]
    wanted, unless = _known()["reads_if"].get(program), _known()["reads_unless"].get(program)
    if unless and any(re.fullmatch(unless, argument, re.DOTALL) for argument in arguments):
        return False
    if wanted is None:
        return unless is not None
    # A space inside an argument must not pass for the end of a subcommand.
    return bool(re.fullmatch(wanted, " ".join(one.replace(" ", "\0") for one in arguments), re.DOTALL))
