"""Writes reference.md from the public names' signatures and docstrings: uv run docs/write_reference.py"""

import ast
import dataclasses
import enum
import inspect
import textwrap
from importlib import import_module
from pathlib import Path

PAGE = Path(__file__).with_name("reference.md")
_OPENING = """# Look up a function or a record

Generated from the source by `docs/write_reference.py`. Every record has `to_dict()`, and `AsyncStore` has `Store`'s
methods. The adapters are in [frameworks](frameworks.md), and `heedful COMMAND --help` describes each command.
"""
_MODULES = ("heedful", "heedful.formats", "heedful.auditing", "heedful.server")


def page():
    parts = [_OPENING]
    for name in _MODULES:
        module = import_module(name)
        public = {key: getattr(module, key) for key in getattr(module, "__all__", dir(module)) if key[0] != "_"}
        parts.append(f"## {name}\n")
        for key in sorted(public, key=lambda key: (inspect.isclass(public[key]), key != "Store", key)):
            parts += _class(key, public[key]) if inspect.isclass(public[key]) else _function(key, public[key])
    return "\n".join(parts)


def _function(name, function, level="###"):
    if not inspect.isfunction(function):
        return []
    node = _node(function)
    node.args.args = [one for one in node.args.args if one.arg != "self"]
    node.args.posonlyargs = [one for one in node.args.posonlyargs if one.arg != "self"]
    returns = f" -> {ast.unparse(node.returns)}" if node.returns else ""
    signature = f"{name}({ast.unparse(node.args)}){returns}".replace("builtins.", "")
    wrapped = textwrap.fill(signature, 116, subsequent_indent="    ", break_on_hyphens=False)
    return [f"{level} {name}\n", f"```text\n{wrapped}\n```\n", f"{ast.get_docstring(node) or ''}\n"]


def _class(name, kind):
    node = _node(kind)
    parts = [f"### {name}\n", *([f"{said}\n"] if (said := ast.get_docstring(node)) else [])]
    if isinstance(kind, enum.EnumType):
        return [*parts, ", ".join(f"`{member.value}`" for member in kind) + "\n"]
    if issubclass(kind, Exception):
        return [*parts, f"It is a kind of {' and of '.join(f'`{base.__name__}`' for base in kind.__bases__)}.\n"]
    if dataclasses.is_dataclass(kind):
        parts.append("\n".join(["| field | type | |", "|---|---|---|", *_fields(node, kind), ""]))
    for key, member in vars(kind).items() if name != "AsyncStore" else ():
        parts += _function(f"{name}.{key}", member, "####") if key[0] != "_" and inspect.getdoc(member) else []
    return parts


def _fields(node, kind):
    shown = {field.name for field in dataclasses.fields(kind) if field.repr}
    for line, after in zip(node.body, [*node.body[1:], None], strict=True):
        if isinstance(line, ast.AnnAssign) and line.target.id in shown:
            said = " ".join(after.value.value.split()) if isinstance(after, ast.Expr) else ""
            annotation = ast.unparse(line.annotation).replace("|", "\\|")
            yield f"| `{line.target.id}` | `{annotation}` | {said} |"


def _node(value):
    return ast.parse(textwrap.dedent(inspect.getsource(value.__code__ if inspect.isfunction(value) else value))).body[0]


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
