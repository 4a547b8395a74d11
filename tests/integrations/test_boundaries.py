"""Adapters, routes and commands translate. What may be done is the core's to say, and they reach it by the store."""

import ast
from pathlib import Path

import pytest

import heedful

SOURCE = Path(heedful.__file__).parent
SHELLS = [file for folder in ("integrations", "server", "cli") for file in sorted((SOURCE / folder).rglob("*.py"))]
BENEATH_THE_STORE = ("heedful.core.scope", "heedful.backends.tables", "heedful.calls.authorize", "heedful.calls.decide")


def trespasses(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Attribute(attr="_scope") | ast.Constant(value="_scope"):
                yield "_scope"
            case ast.ImportFrom(module=str(module)):
                yield from (module for one in node.names if f"{module}.{one.name}".startswith(BENEATH_THE_STORE))
            case ast.Import():
                yield from (one.name for one in node.names if one.name.startswith(BENEATH_THE_STORE))


def test_no_adapter_route_or_command_reaches_beneath_the_store():
    found = {str(file.relative_to(SOURCE)): set(trespasses(file.read_text(encoding="utf-8"))) for file in SHELLS}
    assert len(found) > 30 and {name: what for name, what in found.items() if what} == {}


@pytest.mark.parametrize("source", ["store._scope", "getattr(store, '_scope')", "from heedful.calls import decide"])
def test_the_check_sees_a_trespass(source):
    assert list(trespasses(source))
