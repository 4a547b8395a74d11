"""`heedful proxy`: a guard between an MCP client and one server."""

from importlib.util import find_spec

from heedful.core.errors import MissingExtraError

if not find_spec("mcp"):
    raise MissingExtraError("The MCP proxy", "mcp")
