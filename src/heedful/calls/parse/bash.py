"""Walking a POSIX shell script in order, keeping track of its folder and its variables."""

import re
import shlex
from dataclasses import replace
from functools import cache
from itertools import islice, product
from typing import TYPE_CHECKING

from heedful.calls.parse.commands import MAX_COMMAND
from heedful.calls.parse.parsed import Step
from heedful.calls.parse.paths import resolve
from heedful.calls.parse.steps import MAX_STEPS, MAX_WORDS, Script, Setting, add_command
from heedful.calls.parse.table import Role
from heedful.calls.parse.touching import with_paths

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_MOST_VALUES = 32
_DEEPEST = 150
_BRACES = re.compile(r"(?<![$\\])\{([^{}\s'\"]*,[^{}\s'\"]*)\}")
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(?::?[-=]([^}]*))?\}")
_HEREDOC = re.compile(
    r"""(?<!<)<<-? *(?P<quote>['"]?)(?P<end>\w+)\b(?P=quote)(?P<rest>[^\n]*)\n(?P<body>.*?)^\t*(?P=end)$""",
    re.DOTALL | re.MULTILINE,
)
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")


@cache
def _language() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def parse(text: str) -> "Node":
    from tree_sitter import Parser

    return Parser(_language()).parse(text.encode(errors="replace")).root_node


def text_of(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def read_bash(script: Script, text: str, setting: Setting) -> None:
    # The parser splits a word at a joined line, where bash does not.
    text = re.sub(r"(?<=[^\s\\])\\\n(?=\S)", "", text.replace("\r\n", "\n"))
    root = parse(text)
    if root.has_error and 0 < text.count("<<") <= _MOST_VALUES:
        root = parse(_HEREDOC.sub(_as_string, text))
    if root.has_error:
        script.understood = False
    _Walk(script, setting).visit(root)


def _as_string(heredoc: re.Match[str]) -> str:
    """The parser fails on much that may follow a heredoc's opening, such as `2>&1 | tail`. A string does as well."""
    body = heredoc["body"]
    quoted = shlex.quote(body) if heredoc["quote"] else '"' + body.replace('"', '\\"') + '"'
    return f"<<< {quoted} {heredoc['rest']}"


class _Walk:
    def __init__(self, script: Script, setting: Setting) -> None:
        self._script = script
        self._setting = setting
        self._variables = dict(setting.env)
        self._folders: list[str | None] = []
        self._output: str | None = None
        """What the last command prints, where the script shows it."""
        self._depth = self._visits = 0

    def visit(self, node: "Node", redirects: "tuple[Node, ...]" = ()) -> None:
        self._visits += 1
        if self._depth > _DEEPEST or self._visits > 20 * MAX_STEPS or self._script.words > MAX_WORDS:
            self._script.understood = False
            return
        self._depth += 1
        match node.type:
            case "command":
                self._command(node, redirects)
            case "redirected_statement":
                self._redirected(node, redirects)
            case "pipeline":
                self._pipeline(node.named_children, redirects)
            case "list" | "negated_command":
                self._list(node, redirects)
            case "variable_assignment":
                self._assign(node)
            case "for_statement":
                self._loop(node)
            case "subshell" | "command_substitution" | "process_substitution":
                outer = self._setting
                self._children(node)
                self._setting = outer
            case _:
                self._children(node)
        if redirects and node.type not in ("command", "redirected_statement", "pipeline", "list", "negated_command"):
            self._redirect(redirects, len(self._script.steps))
        self._depth -= 1

    def _children(self, node: "Node") -> None:
        for child in node.named_children:
            if child.type == "file_redirect":
                self._redirect((child,), len(self._script.steps))
            else:
                self.visit(child)

    def _list(self, node: "Node", redirects: "tuple[Node, ...]") -> None:
        """A long chain of `&&` nests to the left. A redirection after it belongs to its last command."""
        parts: list[Node] = []
        while node.named_children and (not parts or node.type == "list"):
            node, *rest = node.named_children
            parts += reversed(rest)
            if not rest:
                break
        for part in (node, *reversed(parts)):
            self.visit(part, redirects if part == (parts[0] if parts else node) else ())

    def _redirected(self, node: "Node", outer: "tuple[Node, ...]") -> None:
        redirects = [child for child in node.named_children if child.type in _REDIRECTS]
        # What follows a heredoc's opening on its line is parsed as part of the heredoc.
        after = [child for one in redirects if one.type == "heredoc_redirect" for child in one.named_children]
        redirects += [child for child in after if child.type in _REDIRECTS]
        if body := node.child_by_field_name("body"):
            self.visit(body, (*redirects, *outer))
        else:
            self._redirect((*redirects, *outer), len(self._script.steps))
        for child in after:
            if child.type == "pipeline":
                self._pipeline(child.named_children, (), continued=True)
            elif child.type in ("command", "list", "redirected_statement", "subshell", "compound_statement"):
                self.visit(child)

    def _pipeline(self, parts: "list[Node]", redirects: "tuple[Node, ...]", *, continued: bool = False) -> None:
        outer, steps = self._setting, self._script.steps
        for place, part in enumerate(parts):
            if place or continued:
                self._setting = replace(self._setting, stdin=self._output, piped=steps[-1] if steps else None)
            self.visit(part, redirects if place == len(parts) - 1 else ())
        self._setting = replace(self._setting, stdin=outer.stdin, piped=outer.piped)

    def _assign(self, node: "Node") -> None:
        name, value = self._assignment(node)
        self._variables[name] = value
        if node.parent and text_of(node.parent).startswith("export"):
            self._setting = replace(self._setting, env=(*self._setting.env[-_MOST_VALUES:], (name, value)))
            self._script.steps.append(
                Step("export", (f"{name}={value}",), text=text_of(node.parent), env=((name, value),))
            )

    def _assignment(self, node: "Node") -> tuple[str, str]:
        value = node.child_by_field_name("value")
        return text_of(node).partition("=")[0], self._value(value) if value else ""

    def _loop(self, node: "Node") -> None:
        variable, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        values = [word for one in node.children_by_field_name("value") for word in self._words(one)]
        if variable is None or body is None:
            return
        name = text_of(variable)
        if len(values) > _MOST_VALUES:
            self._script.understood = False
        for value in values[:_MOST_VALUES] or [f"${name}"]:
            self._variables[name] = value
            self.visit(body)

    def _command(self, node: "Node", redirects: "tuple[Node, ...]") -> None:
        name = node.child_by_field_name("name")
        redirects = (*(child for child in node.named_children if child.type in _REDIRECTS), *redirects)
        nodes = [*(name.named_children if name else ()), *node.children_by_field_name("argument")]
        for redirect in redirects:
            # In `find . 2>/dev/null -delete` the parser hands the last word to the redirection.
            nodes += redirect.children_by_field_name("destination")[1:] + redirect.children_by_field_name("argument")
        env = tuple(self._assignment(child) for child in node.named_children if child.type == "variable_assignment")
        argv = list(islice((word for one in nodes for word in self._words(one)), MAX_WORDS + 1))
        given = [self._input(redirect) for redirect in redirects if redirect.type != "file_redirect"]
        setting = self._setting
        if env or given:
            setting = replace(setting, env=setting.env + env, stdin=given[-1] if given else setting.stdin)
        first = len(self._script.steps)
        add_command(self._script, argv, setting)
        self._redirect(redirects, first)
        self._output = _printed(argv, setting.stdin)
        if argv and argv[0] in ("cd", "pushd", "popd"):
            self._move(argv)

    def _move(self, argv: list[str]) -> None:
        here = self._setting.cwd
        target = next((word for word in argv[1:] if word == "-" or not word.startswith("-")), "~")
        if argv[0] == "popd" or target == "-":
            self._setting = replace(self._setting, cwd=self._folders.pop() if self._folders else None)
        else:
            self._folders.append(here)
            self._setting = replace(self._setting, cwd=resolve(target, here))

    def _input(self, redirect: "Node") -> str:
        if redirect.type == "herestring_redirect":
            return " ".join(self._value(child) for child in redirect.named_children)
        body = next((child for child in redirect.named_children if child.type == "heredoc_body"), None)
        if body is None:
            return ""
        self._children(body)
        return text_of(body)

    def _redirect(self, redirects: "tuple[Node, ...]", place: int) -> None:
        """Gives the files to the step at that place, or to a new one."""
        roles = []
        for redirect in redirects:
            operator = next((child.type for child in redirect.children if not child.is_named), "")
            for destination in redirect.children_by_field_name("destination")[:1]:
                target = self._value(destination)
                if not (operator.endswith("&") and target.isdigit()) and destination.type != "process_substitution":
                    roles.append((Role.WRITE if ">" in operator else Role.READ, target))
        steps = self._script.steps
        if roles and place < len(steps):
            # The shell opens them, in its own folder.
            opened = with_paths(replace(steps[place], cwd=self._setting.cwd), roles)
            steps[place] = replace(opened, cwd=steps[place].cwd)
        elif roles:
            steps.append(with_paths(Step(text=" ".join(map(text_of, redirects)), cwd=self._setting.cwd), roles))

    def _words(self, node: "Node") -> list[str]:
        value = self._value(node)
        if node.type in ("simple_expansion", "expansion") and value != text_of(node):
            return value.split()
        if node.type != "concatenation" or not _BRACES.search(text_of(node)):
            return [value]
        choices = [part.split(",") if place % 2 else [part] for place, part in enumerate(_BRACES.split(value))]
        words = ["".join(parts) for parts in islice(product(*choices), _MOST_VALUES + 1)]
        self._script.understood &= len(words) <= _MOST_VALUES
        return words

    def _value(self, node: "Node") -> str:
        """A word without its quotes. What cannot be known stays as it is written."""
        text = text_of(node)
        match node.type:
            case "word":
                # Nobody escapes a letter, so `C:\work` is meant as a Windows path.
                return text if re.match(r"[a-zA-Z]:\\|\.\.?\\\w", text) else re.sub(r"\\(.)", r"\1", text)
            case "raw_string":
                return text[1:-1]
            case "ansi_c_string":
                return text[2:-1].replace("\\n", "\n").replace("\\t", "\t").replace("\\'", "'")
            case "string":
                return self._quoted(node)
            case "concatenation":
                return "".join(self._value(child) for child in node.children)[:MAX_COMMAND]
            case "simple_expansion" | "expansion" if found := _VARIABLE.fullmatch(text):
                self._children(node)
                return self._variables.get(found[1] or found[2], found[3] or text)
            case "command_substitution":
                self._output = None
                self.visit(node)
                return text if self._output is None else self._output.rstrip("\n")
        self.visit(node)
        return text

    def _quoted(self, node: "Node") -> str:
        source, start, parts = node.text or b"", 1, []
        for child in node.named_children:
            if child.type != "string_content":
                # The parser counts the space before an expansion as part of it.
                space = len(child.text or b"") - len((child.text or b"").lstrip())
                parts += [
                    _unescaped(source[start : child.start_byte - node.start_byte + space]),
                    self._value(child).lstrip(),
                ]
                start = child.end_byte - node.start_byte
        return "".join([*parts, _unescaped(source[start:-1])])[:MAX_COMMAND]


def _unescaped(quoted: bytes) -> str:
    return re.sub(r'\\([$`"\\])|\\\n', r"\1", quoted.decode(errors="replace"))


def _printed(argv: list[str], stdin: str | None) -> str | None:
    match argv:
        case ["echo" | "printf", *words]:
            words = [word for word in words if not re.fullmatch(r"-[neE]+|%s(\\n)?", word)]
            return " ".join(words).replace("\\n", "\n")
        case ["cat"] | ["cat", "-"] | ["tee", *_]:
            return stdin
        case ["pwd"]:
            return "$PWD"
        case ["which", program] | ["command", "-v", program]:
            return program
    return None
