"""Reading tools' declarations, and finding the arguments that they name."""

from collections.abc import Mapping, Sequence

from heedful.calls import fit
from heedful.calls.parse.arguments import Leaf
from heedful.core.calls import FIELDS, ActionType, Declaration, Origin
from heedful.core.errors import InputError

_KEYS = ("action_type", "description", "trust_hints", *FIELDS)


def pick(origin: Origin, found: Sequence[Leaf]) -> list[Leaf]:
    if origin.value is not None:
        return [Leaf(("",), origin.value)]
    return [leaf for leaf in found if not leaf.blank and any(leaf.path[: len(p)] == p for p in origin.paths)]


def declaration_of(tool: str, declared: Mapping[str, Declaration]) -> Declaration:
    """The tool's own declaration, else that of the longest pattern that fits its name."""
    if tool in declared:
        return declared[tool]
    fitting = [pattern for pattern in declared if fit.fits(pattern, tool)]
    return declared[max(fitting, key=len)] if fitting else Declaration()


def parse_action_type(value: object, where: str = "action_type") -> ActionType:
    if not isinstance(value, str) or value not in tuple(ActionType):
        raise InputError(f"{where} must be read, write or execute.")
    return ActionType(value)


def parse_declarations(tools: object) -> dict[str, Declaration]:
    if not isinstance(tools, Mapping) or not all(isinstance(name, str) for name in tools):
        raise InputError("Tool declarations must be a table for each tool's name, such as [tools.send_email].")
    return {name: parse_declaration(name, table) for name, table in tools.items()}


def parse_declaration(tool: str, table: object) -> Declaration:
    where = f"The declaration of {tool!r}"
    if not isinstance(table, Mapping):
        raise InputError(f"{where} must be a table with some of: {', '.join(_KEYS)}.")
    if unknown := [key for key in table if key not in _KEYS]:
        raise InputError(f"{where} has the unknown key {unknown[0]!r}. Use: {', '.join(_KEYS)}.")
    if not isinstance(table.get("description", ""), str):
        raise InputError(f"{where}: description must be text.")
    if not isinstance(table.get("trust_hints", False), bool):
        raise InputError(f"{where}: trust_hints must be true or false.")
    action_type = table.get("action_type")
    return Declaration(
        action_type=None if action_type is None else parse_action_type(action_type, f"{where}: action_type"),
        description=table.get("description"),
        trust_hints=table.get("trust_hints", False),
        **{name: _origin(table[name], f"{where}: {name}") for name in FIELDS if name in table},
    )


def _origin(given: object, where: str) -> Origin:
    if isinstance(given, Mapping) and list(given) == ["value"] and type(given["value"]) in (str, int, float):
        return Origin(value=given["value"])
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list | tuple) or not all(isinstance(n, str) and all(n.split(".")) for n in names):
        raise InputError(f'{where} must be an argument\'s name, a list of names, or {{ value = "..." }}.')
    return Origin(tuple(tuple(name.split(".")) for name in names))
