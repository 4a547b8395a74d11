"""What every request passes before it is routed, so that no route can forget a check."""

import ipaddress
from collections.abc import Callable, Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from heedful.core.errors import HeedfulError
from heedful.server.callers import Caller
from heedful.server.replies import explain

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_CHALLENGE = {"WWW-Authenticate": 'Bearer realm="heedful"'}


@dataclass(frozen=True)
class Door:
    app: ASGIApp
    identify: Callable[[str], Caller | None]
    public: Collection[str]
    """The paths that hold nothing of a store's, and so need no token."""
    hosts: Collection[str] | None
    max_body: int

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope, receive)
        try:
            self._check_host(request.headers)
            if scope["path"] not in self.public:
                _check_site(request.headers)
                request.state.caller = await self._caller(request.headers)
                receive = _replaying(await self._body(request), receive)
        except (HTTPException, HeedfulError) as error:
            refusal = await explain(request, error)
            await refusal(scope, receive, send_guarded)
        except ClientDisconnect:
            return
        else:
            await self.app(scope, receive, send_guarded)

    def _check_host(self, headers: Headers) -> None:
        """Another site can point a name of its own at this machine, and a browser then takes the two for one."""
        name = host_name(headers.get("host", ""))
        if self.hosts is not None and name not in self.hosts and not _is_loopback(name):
            raise HTTPException(403, "The Host header is not a name of this server. Start it with --allow-host NAME.")

    async def _caller(self, headers: Headers) -> Caller:
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            cause = "A token is needed, in the header Authorization: Bearer TOKEN."
        elif caller := await run_in_threadpool(self.identify, secret.strip()):
            return caller
        else:
            cause = "This token is unknown here, expired or revoked."
        raise HTTPException(401, f"{cause} `heedful tokens add` makes one.", _CHALLENGE)

    async def _body(self, request: Request) -> bytes:
        too_large = HTTPException(413, f"The body is past the limit of {self.max_body:,} bytes. Send less at a time.")
        if int(request.headers.get("content-length", 0)) > self.max_body:
            raise too_large
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > self.max_body:
                raise too_large
        return bytes(body)


def host_name(address: str) -> str:
    """The name in a Host header or a URL, without its port."""
    try:
        return urlsplit(address if "//" in address else f"//{address}").hostname or ""
    except ValueError:
        return ""


def _is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def _check_site(headers: Headers) -> None:
    # The browser's own word comes first, since a proxy may have rewritten Host.
    if site := headers.get("sec-fetch-site"):
        is_ours = site in ("same-origin", "none")
    else:
        is_ours = "origin" not in headers or headers["origin"].partition("://")[2] == headers.get("host")
    if not is_ours:
        raise HTTPException(403, "This request comes from another site's page. Call the API from your own server.")


def _replaying(body: bytes, receive: Receive) -> Receive:
    waiting: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay
