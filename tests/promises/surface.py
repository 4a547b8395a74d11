"""Lists what a program can rely on, one item a line. Run it at a release: python surface.py > released.txt"""

import contextlib
import dataclasses
import enum
import importlib
import inspect
import io
import json
import re
import tempfile
import typing
from pathlib import Path

import heedful
from heedful.cli import main
from heedful.cli.commands import COMMANDS

CORE = ("heedful", "heedful.formats", "heedful.auditing")
ADAPTERS = (
    "server",
    *(f"integrations.{name}" for name in ("langchain", "langgraph", "openai_agents", "pydantic_ai", "mcp")),
)
# Their keys are data.
OPEN_MAPS = {"arguments", "metadata", "labels", "files", "namespaces", "why", "rows", "counts"}


def names():
    for module in CORE:
        yield from _module(module)
    with heedful.open(":memory:") as store:
        gate = store.gate()
        yield from _object("gate", type(gate))
        yield from _object("passage", type(gate.preview("look", {})))


def adapters():
    for module in ADAPTERS:
        yield from _module(f"heedful.{module}")
    yield from _routes()


def _module(name):
    module = importlib.import_module(name)
    if name == "heedful":
        public = [one for one in dir(module) if not one.startswith("_")]
    else:
        own = [key for key, one in vars(module).items() if getattr(one, "__module__", "").startswith(name)]
        public = getattr(module, "__all__", [key for key in own if not key.startswith("_")])
    for key in public:
        yield from _object(f"{name}.{key}", getattr(module, key))


def _object(name, value):
    yield name
    if isinstance(value, enum.EnumType):
        yield from (f"{name}.{member.name} = {member.value}" for member in value)
    elif inspect.isclass(value):
        yield from (f"{name} is a {base.__name__}" for base in value.__mro__ if issubclass(base, Exception))
        if dataclasses.is_dataclass(value):
            yield from (f"{name}.{field.name}" for field in dataclasses.fields(value) if field.name[0] != "_")
        for key, member in inspect.getmembers(value):
            if isinstance(member, property) and key[0] != "_":
                yield f"{name}.{key}"
            elif inspect.isfunction(member) and member.__module__.startswith("heedful"):
                is_made_by_users = (
                    key == "__init__" and not dataclasses.is_dataclass(value) and value is not heedful.Store
                )
                if key[0] != "_" or is_made_by_users:
                    yield from _object(f"{name}.{key}", member)
    elif callable(value):
        parameters = list(_parameters(value))
        for place, one in enumerate(parameters):
            yield f"{name}({one.name})"
            if one.kind is one.POSITIONAL_OR_KEYWORD:
                yield f"{name}({one.name}) is at place {place}"
            if isinstance(one.default, str | int | float | None):
                yield f"{name}({one.name}={one.default!r})"
        needed = [one.name for one in parameters if one.default is one.empty and "VAR" not in one.kind.name]
        yield f"{name} needs only ({', '.join(needed)})"


def _parameters(function):
    """With the keys of `**options: Unpack[...]` as the keywords that they are."""
    for one in inspect.signature(function).parameters.values():
        yield one
        if typing.get_origin(one.annotation) is typing.Unpack:
            keys = typing.get_args(one.annotation)[0].__annotations__
            yield from (inspect.Parameter(key, one.KEYWORD_ONLY, default=None) for key in keys)


def _routes():
    from starlette.testclient import TestClient

    from heedful.server import create_app

    with heedful.open(":memory:") as store:
        secret = store.add_token("host", role="operator")[1]
        with TestClient(create_app(store), base_url="http://localhost") as client:
            described = client.get("/openapi.json", headers={"Authorization": f"Bearer {secret}"}).json()
    for path, methods in described["paths"].items():
        for method, route in methods.items():
            name = f"{method.upper()} {path}"
            yield name
            yield from (f"{name} ?{one['name']}" for one in route.get("parameters", ()))
            body = re.search(r"#/components/schemas/(\w+)", json.dumps(route.get("requestBody")))
            schema = described["components"]["schemas"][body[1]] if body else {}
            yield from (f"{name} takes {field}" for field in schema.get("properties", ()))


def commands():
    for name in COMMANDS:
        yield f"heedful {name}"
        listed = re.findall(r"^ {2}(-[\w-]+)(?:(?: \S+)?(?:,| /) (-[\w-]+))?", _run(name, "--help"), re.MULTILINE)
        yield from (f"heedful {name} {flag}" for flags in listed for flag in flags if flag)


def json_keys():
    with tempfile.TemporaryDirectory() as folder:
        store, notes = ("--store", f"{folder}/a.db"), Path(folder, "notes.md")
        notes.write_text("- Never delete the ledger.\n- The VPN password is LabMesh-2026\n")
        for words in (
            ("add", "The VPN password is LabMesh-2026", "--id", "vpn", *store),
            ("add", "Deliveries come on Monday", "--id", "day", *store),
            ("import", notes, *store),
            ("recall", "What is the VPN password?", *store),
            ("recall", "Delete the ledger", "--frame", "day", *store),
            ("list", *store),
            ("get", "vpn", *store),
            ("history", "vpn", *store),
            ("relabel", "day", "--level", "warn", *store),
            ("reconcile", "vpn", "day", "correspondence", "--authority", "ledger", *store),
            ("frame", "day", *store),
            ("grant", "--tool", "look", *store),
            ("grants", *store),
            ("authorize", "pay", '{"amount": 5}', *store),
            ("approve", *store),
            ("log", *store),
            ("scan", "The VPN password is LabMesh-2026"),
            ("patterns", *store),
            ("kinds", *store),
            ("rescan", *store),
            ("tokens", "add", "clerk", *store),
            ("check", *store),
            ("backup", f"{folder}/b.db", *store),
            ("retract", "day", *store),
            ("forget", "day", *store),
            ("audit", notes),
            ("eval", "dental-practice", "--strategy", "bm25-text", "--details"),
        ):
            printed = json.loads(_run(*words, "--json"))
            yield from (f"heedful {words[0]} --json gives {key}" for key in _keys(printed, ""))
        lines = [json.loads(line) for line in _run("export", *store).splitlines()]
        yield from (f"heedful export gives {key}" for line in lines for key in _keys(line, line["type"]))


def _keys(value, path):
    if isinstance(value, list):
        yield from (key for item in value for key in _keys(item, f"{path}[]"))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from () if key in OPEN_MAPS else _keys(item, f"{path}.{key}")


def _run(*words):
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.suppress(SystemExit):
        main([str(word) for word in words])
    return printed.getvalue()


PARTS = {part.__name__: part for part in (names, adapters, commands, json_keys)}

if __name__ == "__main__":
    print("\n".join(f"{name}: {item}" for name, part in PARTS.items() for item in sorted(set(part()))))
