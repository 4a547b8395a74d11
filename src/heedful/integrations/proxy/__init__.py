"""`heedful proxy`: a guard between an MCP client and one server."""

from heedful.core.errors import MissingExtraError

try:
    import mcp.shared.inbound  # noqa: F401  Version 1 of the SDK, which other packages install, lacks it.
except ImportError:
    raise MissingExtraError("The MCP proxy", "mcp") from None
