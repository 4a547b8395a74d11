"""The API's OpenAPI description, and that description as a page."""

import json
import shlex
from dataclasses import fields
from typing import Any
from urllib.parse import urlencode

from fastapi import FastAPI

from heedful.core.calls import Operation
from heedful.core.pages import Content, Markup, table, tag

Schema = dict[str, Any]


def describe(app: FastAPI) -> Schema:
    description = app.openapi()
    # As in `to_dict`, these are never sent.
    for hidden in (field.name for field in fields(Operation) if not field.repr):
        del description["components"]["schemas"]["Operation"]["properties"][hidden]
    return description


def page(description: Schema) -> str:
    schemas = description["components"]["schemas"]
    groups: dict[str, list[tuple[str, str, Schema]]] = {}
    for path, methods in description["paths"].items():
        for method, operation in methods.items():
            groups.setdefault(operation["tags"][0], []).append((method.upper(), path, operation))
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", "heedful API"),
        Markup('<link rel="icon" href="data:,">'),
        (Markup(f'<link rel="stylesheet" href="static/{name}.css">') for name in ("base", "review")),
    )
    body = tag(
        "main",
        tag("h1", f"heedful API {description['info']['version']}"),
        tag(
            "p",
            ("Send a token as ", tag("code", "Authorization: Bearer TOKEN"), ". Every error is a ", _link("Problem")),
            (". To generate a client, use ", tag("a", "openapi.json", href="openapi.json"), ". MCP is at "),
            (tag("code", "/mcp"), ", and there is a ", tag("a", "review page", href="./"), "."),
        ),
        ((tag("h2", title), (_operation(*one, schemas) for one in members)) for title, members in groups.items()),
        tag("h2", "Shapes"),
        (_shape(name, schema) for name, schema in schemas.items()),
        class_="reference",
    )
    return f"<!doctype html>\n{tag('html', head, tag('body', body), lang='en')}\n"


def _operation(method: str, path: str, operation: Schema, schemas: Schema) -> Markup:
    if body := operation.get("requestBody"):
        taken = schemas[_name(body["content"]["application/json"]["schema"])]
    else:
        parameters = operation.get("parameters", [])
        taken = {
            "properties": {one["name"]: one["schema"] for one in parameters},
            "required": [one["name"] for one in parameters if one["required"]],
        }
    result = operation["responses"]["200"]["content"]["application/json"]["schema"]
    return tag(
        "details",
        tag("summary", tag("code", f"{method} {path}"), " ", tag("span", operation["description"], class_="faint")),
        _fields(taken),
        tag("p", "Gives ", _type(result), "."),
        tag("pre", _example(method, path, taken, needs_token="security" in operation)),
        class_="card",
    )


def _example(method: str, path: str, taken: Schema, *, needs_token: bool) -> str:
    values = {name: one["examples"][0] for name, one in taken["properties"].items() if "examples" in one}
    query = f"?{urlencode(values)}" if values and method == "GET" else ""
    parts = [f'curl "$URL{path}{query}"']
    if needs_token:
        parts.append('-H "Authorization: Bearer $TOKEN"')
    if method == "POST":
        parts.append(f"-H 'Content-Type: application/json' -d {shlex.quote(json.dumps(values))}")
    return " \\\n  ".join(parts)


def _shape(name: str, schema: Schema) -> Content:
    about = tag("p", schema["description"], class_="faint") if "description" in schema else None
    return tag("h3", name, id=name), about, _fields(schema) if "properties" in schema else tag("p", _type(schema))


def _fields(schema: Schema) -> Content:
    rows = []
    for name, one in schema["properties"].items():
        notes = ["Required."] if name in schema.get("required", ()) else []
        notes += [one["description"]] if "description" in one else []
        notes += [f"Default: {json.dumps(one['default'])}."] if one.get("default") is not None else []
        rows.append(tag("tr", tag("td", tag("code", name)), tag("td", _type(one)), tag("td", " ".join(notes))))
    return table(("field", "type", "notes"), rows) if rows else None


def _type(schema: Schema) -> Content:
    if "$ref" in schema:
        return _link(_name(schema))
    if options := schema.get("anyOf"):
        return [(" or " if place else "", _type(option)) for place, option in enumerate(options)]
    if "enum" in schema:
        return ", ".join(schema["enum"])
    if schema.get("type") == "array":
        return "list of ", _type(schema["items"])
    return str(schema.get("format") or schema.get("type", "any"))


def _name(reference: Schema) -> str:
    return str(reference["$ref"]).rpartition("/")[2]


def _link(name: str) -> Markup:
    return tag("a", name, href=f"#{name}")
