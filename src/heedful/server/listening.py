"""The socket, which is opened first so that a bad address stops the start with a clear error."""

import ipaddress
import os
import socket
from collections.abc import Sequence

import uvicorn
from starlette.types import ASGIApp

from heedful.core.checks import check_count
from heedful.core.errors import InputError


class Listener:
    def __init__(self, host: str, port: int) -> None:
        check_count(port, "--port", least=0, most=65_535)
        try:
            self._socket = _listen(host, port)
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or "that is no address"
            raise InputError(f"Cannot listen on {host}, port {port}: {cause}. Pass another --host or --port.") from None
        self._host = host
        address, port = self._socket.getsockname()[:2]
        self.is_loopback = ipaddress.ip_address(address).is_loopback
        self.url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"

    def hosts(self, allowed: Sequence[str]) -> list[str] | None:
        """The names to answer to. None is any, where other machines may know this one by names that it cannot."""
        return [self._host, *allowed] if self.is_loopback or allowed else None

    def run(self, app: ASGIApp) -> None:
        """Serve until interrupted. Requests under way are finished first."""
        config = uvicorn.Config(app, log_config=None, server_header=False, ws="none", timeout_graceful_shutdown=30)
        uvicorn.Server(config).run([self._socket])

    def close(self) -> None:
        self._socket.close()


def _listen(host: str, port: int) -> socket.socket:
    family, kind, protocol, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    # asyncio turns Nagle's delay off only if the socket names its protocol, which `create_server` leaves out.
    opened = socket.socket(family, kind, protocol)
    try:
        if os.name == "posix":
            opened.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        opened.bind(address)
        opened.listen()
    except OSError:
        opened.close()
        raise
    return opened
