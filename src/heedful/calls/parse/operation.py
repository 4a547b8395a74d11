"""The operation of a call: what its host says, then what its declaration says, then what can be inferred."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from heedful.calls.parse import fields, read_only
from heedful.calls.parse.amounts import holds_amount, total_of, with_quantities
from heedful.calls.parse.arguments import Leaf, checked, leaves, words
from heedful.calls.parse.commands import MAX_COMMAND, Effects
from heedful.calls.parse.declarations import parse_action_type, pick
from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.calls.parse.paths import resolve
from heedful.calls.parse.read_only import action_of_tool, name_words, only_runs, sends
from heedful.calls.parse.recipients import Recipients, plain_resource
from heedful.calls.parse.scripts import read_script
from heedful.calls.parse.shell import read_shell
from heedful.calls.parse.sql import effects_of_sql, read_sql
from heedful.calls.parse.table import Programs
from heedful.calls.parse.tools import tool_step
from heedful.core.calls import ActionType, Declaration, Operation, Origin, strongest
from heedful.core.errors import InputError

_SHELL_KEYS = frozenset({"command", "commands", "cmd", "script", "command_line", "shell_command", "argv"})
_SHELL_WORDS = frozenset(words("bash sh zsh shell terminal"))
_SQL_KEYS = frozenset({"sql", "query", "queries", "statement", "statements", "sql_query", "command"})
_SQL_WORDS = frozenset(words("sql postgres postgresql psql mysql sqlite mssql bigquery snowflake duckdb clickhouse"))
_LOOKS_LIKE_SQL = re.compile(
    r"(?:^|;)[\s(]{0,50}(select\b[^;]{1,2000}?\bfrom\b|select\s+(\d|\w+\()|with\s+\w+\s+as\b|insert\s+into\b|delete\s+from\b"
    r"|update\s+\S+\s+set\b|(create|drop|alter|truncate)\s+(table|database|schema|index|view)\b)",
    re.IGNORECASE,
)
_SELECTORS = frozenset({"action", "operation", "op", "method", "http_method", "command", "mode", "verb"})
_HARMLESS_BESIDE_A_COMMAND = _SHELL_KEYS | {
    "description",
    "explanation",
    "cwd",
    "workdir",
    "working_directory",
    "directory",
}
_FOLDER_KEYS = ("cwd", "workdir", "working_directory", "repo_path", "working_dir", "directory", "dir_path")
"""The first four say where any tool works. The others do so only beside a command."""
_ACCOUNT_KEYS = frozenset({"description", "explanation", "justification"})
_RUNS_A_COMMAND = re.compile(r"(?:^|_)(?:monitor|cmd|pwsh|powershell|start_process|exec|execute|run)$")
_GIVEN_FIELDS = ("action_type", "resource", "recipients", "scope", "amount")


@dataclass(frozen=True, slots=True)
class Call:
    """A call whose arguments have been `checked`."""

    tool: str
    arguments: dict[str, Any]
    description: str | None = None
    declaration: Declaration = field(default_factory=Declaration)
    read_only_hint: bool | None = None
    """The tool's word for itself, where the host trusts it."""
    given: dict[str, Any] = field(default_factory=dict)
    """The fields of the operation that the host knows."""
    cwd: str | None = None


def checked_operation(operation: object) -> dict[str, Any]:
    if operation is None:
        return {}
    if not isinstance(operation, Mapping):
        raise InputError(f"operation must be a dict with some of: {', '.join(_GIVEN_FIELDS)}.")
    given = {"recipients" if key == "recipient" else key: value for key, value in checked(operation).items()}
    if set(given) - set(_GIVEN_FIELDS) or len(given) < len(operation):
        raise InputError(f"operation has an unknown or repeated field. Use: {', '.join(_GIVEN_FIELDS)}.")
    if "action_type" in given:
        parse_action_type(given["action_type"], "operation's action_type")
    for name in ("resource", "scope"):
        if not isinstance(given.get(name), str | None):
            raise InputError(f"operation's {name} must be text or None.")
    return given


def read_call(call: Call, *, reads_need_grants: bool = False, programs: Programs | None = None) -> ParsedCall:
    found = list(leaves(call.arguments))
    effects = Effects()
    action_type, commanded = _action_type(call, found, effects)
    unreadable = []

    recipients = _recipients(call, found, effects, action_type, commanded)
    if recipients.unreadable:
        unreadable.append("recipient")

    resources, incidental = fields.find_resources(found)
    if (picked := _pick("resource", call.declaration.resource, call, found)) is not None:
        resources, incidental = [plain_resource(str(leaf.value)) for leaf in picked], []
        if not picked and _expects("resource", call.declaration.resource, call):
            unreadable.append("resource")
    elif commanded:
        incidental += resources
        resources = effects.resources + (effects.reads if reads_need_grants or not effects.resources else [])
        if effects.unreadable:
            unreadable.append("resource")
    else:
        resources, incidental = list(map(plain_resource, resources)), list(map(plain_resource, incidental))
    resources = list(dict.fromkeys(resources))

    picked = _pick("scope", call.declaration.scope, call, found)
    scopes = list(dict.fromkeys(str(leaf.value) for leaf in (fields.find_scope(found) if picked is None else picked)))
    if len(scopes) > 1 or (not scopes and _expects("scope", call.declaration.scope, call)):
        unreadable.append("scope")

    picked = _pick("amount", call.declaration.amount, call, found)
    sums = [leaf for leaf in found if holds_amount(leaf)] if picked is None else picked
    amount = total_of(sums)
    if picked is None and amount is not None:
        amount = with_quantities(amount, call.arguments)
    if amount is None and (sums or _expects("amount", call.declaration.amount, call)):
        unreadable.append("amount")

    operation = Operation(
        action_type,
        resource=resources[0] if resources else None,
        recipients=tuple(dict.fromkeys(recipients.names)),
        scope=scopes[0] if scopes else None,
        amount=None if amount is None else float(amount),
        other_resources=tuple(resources[1:]),
        unreadable=tuple(unreadable),
        urls=tuple(dict.fromkeys(recipients.urls)),
        incidental=tuple(dict.fromkeys(incidental + effects.reads + effects.incidental)),
    )
    return _with_steps(call, found, effects, operation, programs)


def _with_steps(
    call: Call, found: Sequence[Leaf], effects: Effects, operation: Operation, programs: Programs | None
) -> ParsedCall:
    root = cwd = resolve(call.cwd) if call.cwd else None
    for leaf in found:
        if leaf.name in _FOLDER_KEYS and len(leaf.path) == 1 and isinstance(leaf.value, str) and not leaf.blank:
            cwd = resolve(leaf.value, root) if effects.scripts or leaf.name in _FOLDER_KEYS[:4] else cwd
    name = words(call.tool)
    given = effects.scripts
    if not given and not effects.queries and _RUNS_A_COMMAND.search("_".join(name)):
        given = [leaf for leaf in found if leaf.name in _SHELL_KEYS and isinstance(leaf.value, str)]
    shell = "pwsh" if re.search("powershell|pwsh", "".join(name)) else "cmd" if name == ("cmd",) else "bash"
    scripts = [read_script(text, cwd=cwd, shell=shell, added=programs) for text in _scripts(given, call)]
    steps = [step for script in scripts for step in script.steps]
    if scripts:
        operation = replace(operation, incidental=tuple(dict.fromkeys((*operation.incidental, *_spellings(steps)))))
        content = tuple(key for key in call.arguments if key in _ACCOUNT_KEYS)
    else:
        step, content = tool_step(call.tool, found, cwd, programs, only_reads=operation.action_type is ActionType.READ)
        done = step.effects.union(*(effects_of_sql(str(leaf.value)) for leaf in effects.queries))
        steps = [replace(step, effects=done)]
    return ParsedCall(
        call.tool,
        call.arguments,
        operation,
        tuple(steps) or (Step(cwd=cwd),),
        script_keys=tuple(dict.fromkeys(leaf.path[0] for leaf in given if leaf.path[0] in call.arguments)),
        content_keys=content,
        understood=not effects.too_long and all(script.understood for script in scripts),
        cwd=root,
    )


def _spellings(steps: Sequence[Step]) -> Iterator[str]:
    """Each command without its runners, in the ways that a block grant may name it."""
    for step in (step for step in steps if step.program):
        own = step.argv[1:]
        start = own.index(step.words[0]) if step.words and step.words[0] in own else 0
        yield step.spelled
        yield from (" ".join([step.program, *rest]) for rest in (own, own[start:]))


def _pick(name: str, origin: Origin | None, call: Call, found: Sequence[Leaf]) -> list[Leaf] | None:
    """The values that the host or the declaration gives for a field. None if it is left to inference."""
    if name in call.given:
        return [leaf for leaf in leaves(call.given[name], (name,)) if not leaf.blank]
    return None if origin is None else pick(origin, found)


def _expects(name: str, origin: Origin | None, call: Call) -> bool:
    # A declared argument that is left out takes the tool's own default, which is unknown here.
    return name not in call.given and origin is not None and bool(origin.paths)


def _recipients(call: Call, found: Sequence[Leaf], effects: Effects, action: ActionType, commanded: bool) -> Recipients:
    picked = _pick("recipients", call.declaration.recipient, call, found)
    if picked is None:
        reads = action is ActionType.READ
        sending = not reads and not commanded and sends(call.tool)
        fields.find_recipients(found, effects.recipients, reads=reads, sends=sending)
        return effects.recipients
    recipients = Recipients(unreadable=not picked and _expects("recipients", call.declaration.recipient, call))
    for leaf in picked:
        recipients.add(leaf.value)
    return recipients


def _action_type(call: Call, found: Sequence[Leaf], effects: Effects) -> tuple[ActionType, bool]:
    """The action type, and whether a command was read into `effects`."""
    declared = call.declaration
    inferred = action_of_tool(call.tool, call.description)
    commanded = _read_commands(call, found, effects)
    if "action_type" in call.given:
        return ActionType(call.given["action_type"]), commanded
    if commanded:
        # `save_query` changes something whatever its SQL does.
        saves = not (declared.shell or declared.sql) and not only_runs(call.tool)
        floor = declared.action_type or (strongest((inferred, ActionType.WRITE)) if saves else ActionType.READ)
        return strongest((floor, effects.action_type)), True
    if declared.action_type:
        return declared.action_type, False
    if declared.shell or declared.sql:
        return ActionType.EXECUTE, False
    if call.read_only_hint is not None:
        return ActionType.READ if call.read_only_hint else strongest((inferred, ActionType.WRITE)), False
    if _is_http_get(call, found):
        inferred = ActionType.READ
    return strongest((inferred, *map(_selected_action, found))), False


def _read_commands(call: Call, found: Sequence[Leaf], effects: Effects) -> bool:
    declared, name = call.declaration, set(name_words(call.tool))
    about = name | set(words(call.tool)) | set(words((call.description or "")[:200]))
    strings = [leaf for leaf in found if isinstance(leaf.value, str) and not leaf.blank]
    runs_commands = bool(name & read_only.RUNNING and name & {"command", "commands", "cmd"}) or name == {"exec"}
    scripts, queries = [], []
    if declared.shell or declared.sql:
        scripts = pick(declared.shell, found) if declared.shell else []
        queries = pick(declared.sql, found) if declared.sql else []
    elif about & _SHELL_WORDS or (runs_commands and not about & _SQL_WORDS):
        scripts = [leaf for leaf in strings if leaf.name in _SHELL_KEYS]
        # Separate `args`, an `env` or a `stdin` can change what the command does.
        if scripts and any(leaf.name not in _HARMLESS_BESIDE_A_COMMAND for leaf in strings):
            effects.at_least(ActionType.EXECUTE)
    else:
        is_database = bool(name & _SQL_WORDS or (about & _SQL_WORDS and name & read_only.RUNNING))
        may_be = bool(about & {"database", "db", "warehouse"} or name & read_only.RUNNING or about & _SQL_WORDS)
        queries = [
            leaf
            for leaf in strings
            if leaf.name in _SQL_KEYS
            and (is_database or "sql" in leaf.key or (may_be and _LOOKS_LIKE_SQL.search(str(leaf.value))))
        ]
    if sum(len(str(leaf.value)) + 100 for leaf in scripts + queries) > 2 * MAX_COMMAND:
        effects.give_up()
        effects.too_long = True
        return True
    effects.scripts, effects.queries = scripts, queries
    for script in _scripts(scripts, call):
        read_shell(script, effects)
    for leaf in queries:
        read_sql(str(leaf.value), effects)
    return bool(scripts or queries)


def _scripts(scripts: Sequence[Leaf], call: Call) -> list[str]:
    by_path: dict[tuple[str, ...], list[Leaf]] = {}
    for leaf in scripts:
        by_path.setdefault(leaf.path, []).append(leaf)
    texts = []
    for group in by_path.values():
        values = [str(leaf.value) for leaf in group]
        is_argv = len(values) > 1 and group[0].name != "commands" and " " not in values[0]
        extra = call.arguments.get("args")
        tail = f" {shlex.join(map(str, extra))}" if isinstance(extra, list) else ""
        texts += [shlex.join(values) + tail] if is_argv else [value + tail for value in values]
    return texts


def _is_http_get(call: Call, found: Sequence[Leaf]) -> bool:
    methods = {str(leaf.value).upper() for leaf in found if leaf.name in ("method", "http_method")}
    generic = set(name_words(call.tool)) <= set(words("http https web api rest request make send call curl"))
    return generic and bool(methods) and methods <= {"GET", "HEAD"}


def _selected_action(leaf: Leaf) -> ActionType:
    """An argument such as `action="delete"` can make a call stronger, never weaker."""
    if not isinstance(leaf.value, str):
        return ActionType.READ
    if leaf.name == "query" and re.search(r"(^|[}\n])[ \t]{0,50}mutation\b[\s\w]{0,100}[({]", leaf.value):
        return ActionType.WRITE
    verb = words(leaf.value[:100])[:1]
    if leaf.name not in _SELECTORS or len(leaf.path) > 1 or not verb or verb[0] not in read_only.CHANGING:
        return ActionType.READ
    return ActionType.WRITE if verb[0] in read_only.WRITING else ActionType.EXECUTE
