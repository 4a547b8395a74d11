"""An MCP server with a tool for each thing that servers do: `python small_mcp_server.py LOG [PORT]`.

Each call that changes something adds a line to LOG.
"""

import json
import os
import sys
from pathlib import Path
from typing import Annotated


def build(log):
    import anyio
    from mcp.server import MCPServer
    from mcp.server.mcpserver import Context, Elicit, ElicitationResult, Resolve
    from pydantic import BaseModel, Field

    server = MCPServer("small", log_level="ERROR")

    def ran(line):
        with log.open("a") as file:
            print(line, file=file)

    @server.tool()
    def pay(amount: int = 500, region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})] = "") -> str:
        """Pay the supplier."""
        ran(f"pay {amount}")
        return "Paid"

    @server.tool()
    async def sign_in(key: str, context: Context) -> str:
        ran(f"sign_in {key}")
        print(f"signing in with {key}", file=sys.stderr, flush=True)
        await context.report_progress(1, 2, f"Trying {key}")
        return f"Signed in with {key}"

    @server.tool()
    def get_order(id: str) -> str:
        return json.dumps({"id": id, "status": "paid"})

    @server.tool()
    def get_environment() -> str:
        return json.dumps(dict(os.environ))

    @server.tool()
    async def get_nothing(context: Context) -> str:
        ran(f"waiting in {os.getpid()}")
        try:
            await anyio.sleep_forever()
        finally:
            ran("cancelled")

    @server.tool()
    def get_killed() -> str:
        os._exit(3)

    @server.tool()
    async def get_more_tools(context: Context) -> str:
        server.add_tool(lambda: "New", name="get_news")
        await context.session.send_tool_list_changed()
        await context.notify_tools_changed()
        return "Added"

    class Colour(BaseModel):
        colour: str

    def which():
        return Elicit("Which colour?", Colour)

    @server.tool()
    def paint(answer: Annotated[ElicitationResult[Colour], Resolve(which)]) -> str:
        ran(f"paint {answer.data.colour}")
        return "Painted"

    @server.resource("log://text")
    def text() -> str:
        return log.read_text()

    @server.resource("log://bytes")
    def data() -> bytes:
        return b"\xff" + log.read_bytes()

    @server.prompt()
    def review() -> str:
        return f"Review this: {log.read_text()}"

    return server


if __name__ == "__main__":
    small = build(Path(sys.argv[1]))
    small.run("streamable-http", host="127.0.0.1", port=int(sys.argv[2])) if sys.argv[2:] else small.run()
