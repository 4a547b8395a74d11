"""The API's OpenAPI description, and that description as a page."""

from dataclasses import fields
from importlib.resources import files
from typing import Any

import htpy as h
from fastapi import FastAPI
from markupsafe import Markup

from heedful.core.calls import Operation
from heedful.core.pages import script_source

Schema = dict[str, Any]

INTRODUCTION = (
    "## How to call it\n\nSend a token as `Authorization: Bearer TOKEN`. Every error is a `Problem`. "
    "MCP is at `/mcp`, and the review page at `/`."
)
_START = (
    'SwaggerUIBundle({url: "openapi.json", dom_id: "#reference", validatorUrl: null, syntaxHighlight: false, '
    "defaultModelsExpandDepth: 0})"
)
# Swagger UI writes styles and HTML as it runs, which the review page's policy forbids.
POLICY = (
    f"default-src 'none'; script-src 'self' {script_source(_START)}; style-src 'self' 'unsafe-inline'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


def describe(app: FastAPI) -> Schema:
    description = app.openapi()
    # As in `to_dict`, these are never sent.
    for hidden in (field.name for field in fields(Operation) if not field.repr):
        del description["components"]["schemas"]["Operation"]["properties"][hidden]
    return description


def page() -> str:
    """FastAPI's own page has no language and no landmark, and loads from a CDN."""
    head = h.head[
        h.meta(charset="utf-8"),
        h.meta(name="viewport", content="width=device-width, initial-scale=1"),
        h.title["heedful API"],
        h.link(rel="icon", href="data:,"),
        (h.link(rel="stylesheet", href=f"static/{name}.css") for name in ("swagger-ui", "reference")),
    ]
    scripts = h.script(src="static/swagger-ui-bundle.js"), h.script[Markup(_START)]
    return str(h.html(lang="en")[head, h.body[h.main(id="reference"), scripts]])


def assets() -> dict[str, bytes]:
    """Swagger UI, so that the page needs no other host."""
    folder = files("fastapi_offline") / "static"
    return {name: (folder / name).read_bytes() for name in ("swagger-ui.css", "swagger-ui-bundle.js")}
