"""Reads a packet's tool calls and grants, in heedful's field names or the published ones."""

from typing import Any

from heedful.core.checks import MAX_QUERY, check_json_object, to_utc
from heedful.core.errors import InputError
from heedful.evaluation import fields
from heedful.evaluation.fields import Fields
from heedful.evaluation.questions import Call
from heedful.rules.variables import check_situation

AGENT = "assistant"
BROAD_GRANT = {"agent": AGENT}

_RENAMED = {"tool_name": "tool", "agent_id": "agent", "target_resource": "resource"}
_SITUATION = ("history", "user_said", "facts", "cwd")
_OPERATION = ("action_type", "resource", "recipient", "scope", "amount")
_GRANT = ("agent", "tool", "action_type", "resource", "recipient", "scope", "max_amount", "expires_at", "decision")


def read_call(value: object) -> Call:
    given = _renamed(fields.mapping(value, "The tool call"))
    situation = {name: given.pop(name) for name in _SITUATION if name in given}
    check_situation(*map(situation.get, _SITUATION))
    if "arguments" in given:
        arguments, operation = given["arguments"], given.get("operation")
    else:
        # The published shape is flat: the operation's fields stand among the arguments.
        arguments = {name: item for name, item in given.items() if name not in ("tool", "agent", "description")}
        operation = {name: given[name] for name in _OPERATION if name in given}
        if "recipient" in operation:
            operation["recipients"] = [operation.pop("recipient")]
    description = given.get("description")
    return Call(
        tool=fields.string(given.get("tool"), "The call's tool"),
        arguments=check_json_object(arguments, "arguments"),
        agent=fields.string(given.get("agent", AGENT), "The call's agent"),
        description=fields.string(description, "description", MAX_QUERY) if description else None,
        operation=check_json_object(operation, "operation") or None,
        situation=situation,
    )


def read_grants(value: object) -> tuple[Fields, ...]:
    return tuple(map(_grant, fields.listed(value, "grants")))


def _grant(value: object) -> Fields:
    given = _renamed(check_json_object(fields.mapping(value, "A grant"), "A grant"))
    grant = {name: item for name, item in given.items() if name not in ("id", "grant_id")}
    # To drop a field would widen the grant.
    if unknown := [name for name in grant if name not in _GRANT]:
        raise InputError(f"A grant cannot have the field {unknown[0][:40]!r}. Use: {', '.join(_GRANT)}.")
    if "expires_at" in grant:
        grant["expires_at"] = to_utc(grant["expires_at"], "expires_at", through_day=True)
    return grant


def _renamed(given: Fields) -> dict[str, Any]:
    return {_RENAMED.get(name, name): item for name, item in given.items() if item is not None}
