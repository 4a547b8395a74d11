"""Puts the routes, MCP and the pages behind the door."""

from collections.abc import Iterable, Sequence
from functools import partial
from importlib.resources import files
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from mcp.server.mcpserver import Context
from mcp.server.transport_security import TransportSecuritySettings
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

import heedful
from heedful.core import pages
from heedful.core.checks import check_count, check_names
from heedful.core.errors import HeedfulError
from heedful.core.namespaces import check_namespace
from heedful.integrations.mcp import build_server
from heedful.server import agent_routes, operator_routes, reference
from heedful.server.callers import Caller, identify
from heedful.server.door import Door, host_name
from heedful.server.replies import Health, Problem, Reply, explain
from heedful.store import Store, announce_for_others

MAX_BODY = 4 * 1024 * 1024

_ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "The request is refused"},
    "503": {"model": Problem, "description": "The store or a model failed"},
}
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "json": "application/json"}


def create_app(
    store: Store,
    *,
    hosts: Iterable[str] | None = (),
    within: str | Sequence[str] | None = None,
    max_body: int = MAX_BODY,
) -> ASGIApp:
    """The server, for an ASGI host. Each token picks its own namespace and clearance, whatever the store's are.

    `hosts` are the names that it answers to besides loopback's; None is any. `within` limits it to the tokens of one
    namespace and of those nested in it.
    """
    check_count(max_body, "The body's limit")
    mcp = build_server(lambda context: _caller(context).store, agent=lambda context: _caller(context).token.name)
    # With no sessions, each request stands on its own token. The door makes the checks that are turned off here.
    mcp_app = mcp.streamable_http_app(
        stateless_http=True,
        json_response=True,
        max_request_body_size=max_body,
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    app = FastAPI(
        title="heedful",
        description=reference.INTRODUCTION,
        version=heedful.__version__,
        openapi_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        lifespan=lambda _: mcp.session_manager.run(),
        exception_handlers=dict.fromkeys((HTTPException, RequestValidationError, HeedfulError, Exception), explain),
        # Its spans and logs can hold what a request held.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    described_token = Depends(HTTPBearer(scheme_name="token", auto_error=False))
    for router in (agent_routes.router, operator_routes.router):
        app.include_router(router, prefix="/v1", dependencies=[described_token], responses=_ERRORS)

    @app.get("/health", tags=["No token"], response_model=Health, responses=_ERRORS)
    def health() -> Reply:
        """Whether the server is up and can read its store."""
        store.kinds()
        return Reply(Health("ok"))

    served = () if within is None else check_namespace(within)
    announce_for_others(store, served)
    fixed = _fixed_pages(reference.describe(app))
    app.router.routes += [*mcp_app.routes, *fixed]
    return Door(
        app,
        partial(identify, store, within=served),
        public={"/health", *(route.path for route in fixed)},
        hosts=None if hosts is None else {host_name(name) for name in check_names(hosts, "hosts")} - {""},
        max_body=max_body,
    )


def _caller(context: Context) -> Caller:
    request: Any = context.request_context.request
    caller: Caller = request.state.caller
    return caller


def _fixed_pages(description: dict[str, Any]) -> list[Route]:
    """The same for every store and every caller."""
    static = {one.name: one.read_bytes() for one in (files("heedful.server") / "static").iterdir()} | reference.assets()
    return [
        _fixed("/", static.pop("index.html"), "html"),
        _fixed("/docs", reference.page().encode(), "html", {"Content-Security-Policy": reference.POLICY}),
        _fixed("/openapi.json", bytes(Reply(description).body), "json"),
        _fixed("/static/base.css", pages.STYLE.encode(), "css"),
        *(
            _fixed(f"/static/{name}", content, ending)
            for name, content in static.items()
            if (ending := name.rpartition(".")[2]) in _MEDIA_TYPES
        ),
    ]


def _fixed(path: str, content: bytes, ending: str, headers: dict[str, str] | None = None) -> Route:
    async def send(_request: Request) -> Response:
        return Response(content, headers=headers, media_type=_MEDIA_TYPES[ending])

    return Route(path, send)
