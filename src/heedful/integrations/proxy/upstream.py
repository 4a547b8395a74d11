"""Reaching the server behind the proxy, through the SDK's transports: a command, or a URL."""

import os
import shutil
import sys
import threading
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared import inbound
from mcp.shared.message import ClientMessageMetadata
from mcp.types import PROTOCOL_VERSION_META_KEY

from heedful.core.errors import HeedfulError, InputError

Streams = tuple[Any, Any]
"""What the SDK's transports give: a stream of messages to read, and one to write."""

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True, repr=False)
class Command:
    words: Sequence[str]
    environment: Mapping[str, str]

    def __post_init__(self) -> None:
        if not shutil.which(self.words[0], path=self.environment.get("PATH")):
            raise InputError("The server's command was not found. Give its full path, or set PATH for the proxy.")

    @property
    def folder(self) -> Path:
        """Where relative paths start. For a server that is given folders, like the filesystem one, the first."""
        named = (os.path.expanduser(word.rpartition("=")[2]) for word in self.words[1:])  # noqa: PTH111
        return Path(next(filter(os.path.isdir, named), ".")).absolute()

    @asynccontextmanager
    async def connect(self, mask: Callable[[str], str]) -> AsyncIterator[Streams]:
        server = StdioServerParameters(command=self.words[0], args=list(self.words[1:]), env=dict(self.environment))
        reading, writing = os.pipe()
        log = os.fdopen(reading, encoding="utf-8", errors="replace")
        copier = threading.Thread(target=_copy_masked, args=(log, mask), daemon=True)
        copier.start()
        try:
            with os.fdopen(writing, "w") as errors:
                async with stdio_client(server, errors) as streams:
                    yield streams
        finally:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(copier.join, 1)

    def explain(self, message: str) -> str:
        return message


def _copy_masked(log: TextIO, mask: Callable[[str], str]) -> None:
    """A client keeps a server's standard error in its logs, and a server may print the arguments that it got."""
    with log:
        for line in log:
            with suppress(HeedfulError, OSError):  # A line that cannot be masked is not shown.
                print(mask(line), end="", file=sys.stderr, flush=True)


@dataclass(repr=False)
class Address:
    url: str
    headers: Mapping[str, str]
    folder: None = None
    _status: int = field(default=200, init=False)

    def __post_init__(self) -> None:
        try:
            is_valid = bool(httpx2.URL(self.url).host and urlsplit(self.url).port != 0)
        except (ValueError, httpx2.InvalidURL):
            is_valid = False
        if not is_valid:
            raise InputError("The server's URL is not valid. Write it like https://example.com/mcp.")

    @asynccontextmanager
    async def connect(self, mask: Callable[[str], str]) -> AsyncIterator[Streams]:
        async def note(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                self._status = response.status_code

        client = httpx2.AsyncClient(
            headers=self.headers,
            # The relay has its own limit on silence, which a stream of notifications must outlast.
            timeout=httpx2.Timeout(30, read=None),
            trust_env=urlsplit(self.url).hostname not in _LOOPBACK,
            event_hooks={"response": [note]},
        )
        options: dict[str, Any] = {"keep_open_on_network_error": True, "max_sse_event_size": None}
        async with client, streamable_http_client(self.url, http_client=client, **options) as streams:
            yield streams

    def explain(self, message: str) -> str:
        """The transport's own errors name neither the side that failed nor the status."""
        if self._status in (401, 403):
            return f"The server behind heedful's proxy answered HTTP {self._status}. Give its token with --header."
        status = f" (HTTP {self._status})" if self._status >= 400 else ""
        return f"The server behind heedful's proxy failed{status}: {message}. Check that it is running at that URL."


def http_headers(
    method: str, params: Mapping[str, Any], version: str | None, schema: object = None
) -> ClientMessageMetadata:
    """What a client over HTTP repeats from a request in its headers. `version` is what the handshake settled on."""
    stated = params["_meta"].get(PROTOCOL_VERSION_META_KEY) if isinstance(params.get("_meta"), dict) else None
    if not isinstance(stated, str):
        return ClientMessageMetadata(headers={inbound.MCP_PROTOCOL_VERSION_HEADER: version} if version else None)
    headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: stated, inbound.MCP_METHOD_HEADER: method}
    if isinstance(name := params.get(inbound.NAME_BEARING_METHODS.get(method, "")), str):
        headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
    headers |= inbound.mcp_param_headers(inbound.x_mcp_header_map(schema), params.get("arguments") or {})
    return ClientMessageMetadata(headers=headers)
