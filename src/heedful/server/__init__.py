"""`heedful serve`: a JSON API, MCP over streamable HTTP and the review page, as one ASGI application."""

from heedful.core.errors import MissingExtraError

try:
    import fastapi  # noqa: F401
    import mcp  # noqa: F401
    import uvicorn  # noqa: F401
except ImportError:
    raise MissingExtraError("The server", "server") from None

from heedful.server.app import create_app

__all__ = ["create_app"]
