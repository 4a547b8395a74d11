"""What a shell command does. Its resources are its simple commands, and the files that it redirects into."""

import re
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

from heedful.calls.parse.bash import parse, text_of
from heedful.calls.parse.commands import MAX_COMMAND, Effects
from heedful.calls.parse.programs import action_of
from heedful.calls.parse.recipients import is_addresses, is_url, plain_resource
from heedful.core.calls import ActionType

if TYPE_CHECKING:
    from tree_sitter import Node

_MAX_NESTING = 8
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh"})
# Programs that run another, with those of their options that take a value.
_WRAPPERS = {
    "sudo": ("-u", "-g"),
    "doas": ("-u",),
    "env": ("-u", "-C"),
    "xargs": ("-n", "-I", "-P", "-d", "-L"),
    "timeout": ("-s", "-k"),
    "nice": ("-n",),
    **dict.fromkeys(("time", "nohup", "command", "exec", "builtin", "stdbuf", "setsid"), ()),
}
_TRANSPARENT = frozenset({"time", "timeout", "nice", "command", "xargs"})
_NETWORK = frozenset({"curl", "wget", "ssh", "scp", "sftp", "rsync", "nc", "ncat", "telnet", "ftp", "mail", "sendmail"})
_HARMLESS_VARIABLE = re.compile(r"LANG|LC_[A-Z]+|TZ|NO_COLOR|COLUMNS|[a-z]\w{0,3}|file|name|line")
_EXPANSIONS = frozenset(
    {
        "simple_expansion",
        "expansion",
        "command_substitution",
        "process_substitution",
        "ansi_c_string",
        "brace_expression",
    }
)
# These can change what a later, harmless-looking command means, or evaluate text as code.
_OPAQUE = frozenset(
    {
        "function_definition",
        "declaration_command",
        "unset_command",
        "arithmetic_expansion",
        "subscript",
        "c_style_for_statement",
    }
)


def read_shell(script: str, effects: Effects, nesting: int = 0) -> None:
    if len(script) > MAX_COMMAND or nesting > _MAX_NESTING:
        effects.give_up()
        return
    root = parse(script)
    # The parser splits words at a carriage return or a joined line where bash does not.
    if root.has_error or re.search(r"[\x00\r\f\v]|\S\\\n\S", script):
        effects.give_up()
    for node in _walk(root):
        if node.type == "command":
            _read_command(node, effects, nesting)
        elif node.type == "file_redirect":
            _read_redirect(node, effects)
        elif _is_opaque(node):
            effects.at_least(ActionType.EXECUTE)
            effects.resources.append(text_of(node))


def _is_opaque(node: "Node") -> bool:
    match node.type:
        case "variable_assignment" | "for_statement":
            name = node.child_by_field_name("name") or node.child_by_field_name("variable")
            return name is None or not _HARMLESS_VARIABLE.fullmatch(text_of(name))
        case "expansion":
            return not re.fullmatch(r"\$\{\w+\}", text_of(node))
        case "heredoc_body":
            # The parser does not look inside backticks here, and bash does unless the delimiter is quoted.
            start = next((n for n in node.parent.children if n.type == "heredoc_start"), node) if node.parent else node
            return "`" in text_of(node) and not text_of(start).startswith(("'", '"'))
        case "compound_statement" | "test_command":
            return bool(re.match(r"\(\(|\[.*\s-(v|eq|ne|lt|le|gt|ge)\s", text_of(node), re.DOTALL))
    return node.type in _OPAQUE


def _walk(root: "Node") -> "Iterator[Node]":
    stack = [root]
    while stack:
        node = stack.pop()
        yield node
        stack += reversed(node.children)


def _unquoted(node: "Node") -> str:
    try:
        return " ".join(shlex.split(text_of(node)))
    except ValueError:
        return text_of(node)


def _is_literal(word: "Node") -> bool:
    if text_of(word).startswith(("*", "?", "[")):
        return False
    return not any(
        node.type in _EXPANSIONS or (node.type == "word" and text_of(node) in "{}" and text_of(word) != "{}")
        for node in _walk(word)
    )


def _read_command(command: "Node", effects: Effects, nesting: int) -> None:
    name = command.child_by_field_name("name")
    if name is None or not text_of(name):
        return
    if not _is_literal(name):
        effects.give_up()
    nodes = [name, *command.children_by_field_name("argument")]
    # In `find . 2>/dev/null -delete` the parser hands the last word to the redirection.
    statement = command
    while (
        statement.parent
        and statement.parent.type in ("list", "pipeline", "negated_command")
        and not statement.next_sibling
    ):
        statement = statement.parent
    if statement.parent and statement.parent.type == "redirected_statement":
        for redirect in statement.parent.children_by_field_name("redirect"):
            nodes += redirect.children_by_field_name("destination")[1:] + redirect.children_by_field_name("argument")
    _read_words([_unquoted(node) for node in nodes], all(map(_is_literal, nodes)), effects, nesting)


def _read_words(words: list[str], literal: bool, effects: Effects, nesting: int) -> None:
    program, arguments = re.sub(r"^(/usr(/local)?)?/s?bin/", "", words[0]), words[1:]
    line = " ".join([program, *arguments])
    if nesting > _MAX_NESTING:
        effects.give_up()
    elif program in _WRAPPERS and (inner := _wrapped(program, arguments)):
        plain = program in _TRANSPARENT and not any(re.match("-o|--o", a) for a in arguments[: -len(inner)])
        if not plain:
            effects.at_least(ActionType.EXECUTE)
        (effects.incidental if plain else effects.resources).append(line)
        _read_words(inner, literal and program != "xargs", effects, nesting + 1)
    elif program == "eval" or (program in _SHELLS and len(arguments) > 1 and re.fullmatch("-[leux]*c", arguments[0])):
        effects.incidental.append(line)
        if not literal:
            effects.give_up()
        read_shell(" ".join(arguments) if program == "eval" else arguments[1], effects, nesting + 1)
    else:
        action_type = action_of(program, arguments, literal=literal)
        effects.at_least(action_type)
        (effects.reads if action_type is ActionType.READ else effects.resources).append(line)
        effects.incidental += [plain_resource(a) for a in arguments if not a.startswith("-")]
        _read_recipients(program, arguments, literal, effects)


def _wrapped(program: str, arguments: list[str]) -> list[str]:
    position = 0
    while position < len(arguments) and re.match(r"-|\w+=|[\d.]+[smhd]?$", arguments[position]):
        if program != "env" and re.match(r"\w+=", arguments[position]):
            break
        position += 2 if arguments[position] in _WRAPPERS[program] else 1
    return arguments[position:]


def _read_recipients(program: str, arguments: list[str], literal: bool, effects: Effects) -> None:
    recipients = effects.recipients
    before = len(recipients.names)
    for argument in arguments:
        remote = re.fullmatch(r"(?:[\w.-]+@)?([\w-]+(?:\.[\w-]+)+):\S*", argument)
        if is_url(argument) and program not in ("echo", "printf", "grep", "rg"):
            recipients.add_url(argument)
        elif remote and program in ("scp", "rsync", "git"):
            recipients.add(remote[1])
        elif program in _NETWORK and is_addresses(argument):
            recipients.add(argument.partition("@")[2] if program in ("ssh", "sftp") else argument)
        elif program in ("curl", "wget") and re.match(r"[\w-]+(\.[\w-]+)+(:\d+)?/", argument):
            recipients.add_url(argument)
    if program in _NETWORK and (not literal or len(recipients.names) == before):
        recipients.unreadable = True


def _read_redirect(redirect: "Node", effects: Effects) -> None:
    operator = next((child.type for child in redirect.children if not child.is_named), "")
    for destination in redirect.children_by_field_name("destination")[:1]:
        target = plain_resource(_unquoted(destination))
        if target.startswith(("/dev/tcp/", "/dev/udp/")) or not _is_literal(destination):
            effects.give_up()
        elif ">" not in operator:
            effects.incidental.append(target)
        elif target not in ("/dev/null", "/dev/stdout", "/dev/stderr") and not (operator == ">&" and target.isdigit()):
            effects.at_least(ActionType.WRITE)
            effects.resources.append(target)
