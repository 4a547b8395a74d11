"""A request as a webhook: its settings, its body and its signature, as standardwebhooks.com specifies them."""

import base64
import hmac
import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from heedful.core import forking
from heedful.core.calls import Request
from heedful.core.errors import InputError
from heedful.core.settings import Webhook

SECRET_VARIABLE = "HEEDFUL_WEBHOOK_SECRET"
TIMEOUT_SECONDS = 15
_PAGE = "http://127.0.0.1:8733/"
_LARGEST_BODY = 20_000


@dataclass(frozen=True, slots=True)
class Failure:
    cause: str
    """It holds no part of the URL, which may be a secret."""
    is_final: bool = False
    retry_after: int = 0


def parse_webhook(table: object) -> Webhook:
    if not isinstance(table, Mapping) or not {"url"} <= table.keys() <= {"url", "secret", "page"}:
        raise InputError("webhook is a table with a url, and perhaps a secret and the review page's address as page.")
    secret = table.get("secret") or os.environ.get(SECRET_VARIABLE, "")
    if not isinstance(secret, str) or not 24 <= len(_key(secret)) <= 64:
        raise InputError(
            f"The webhook needs a secret of 24 to 64 random bytes in base64, in {SECRET_VARIABLE} or as its `secret`. "
            "To make one: echo whsec_$(openssl rand -base64 32)"
        )
    return Webhook(_address(table["url"], "url"), secret, _address(table.get("page", _PAGE), "page"))


def _address(given: object, name: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(given if isinstance(given, str) and given.isprintable() else "")
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and parts.username is None:
            return str(given)
    raise InputError(f"The webhook's {name} must be an http:// or https:// address, with no user or password in it.")


def _key(secret: str) -> bytes:
    try:
        return base64.b64decode(secret.strip().removeprefix("whsec_"), validate=True)
    except ValueError:
        return b""


def body_of(webhook: Webhook, request: Request) -> bytes:
    """Of a long request, the longest parts are left to its card."""
    link = f"{webhook.page.partition('#')[0].rstrip('/')}/#waiting?words={request.id}"
    data: dict[str, Any] = request.to_dict() | {"link": link, "left_out": []}
    event = {"type": "request.created", "timestamp": data["created_at"], "data": data}
    for name in sorted(("arguments", "operation", "reasons"), key=lambda name: -len(json.dumps(data[name]))):
        if len(json.dumps(event)) > _LARGEST_BODY:
            data[name] = None
            data["left_out"].append(name)
    return json.dumps(event).encode()


def send(webhook: Webhook, request: Request) -> Failure | None:
    """One try."""
    with forking.postponed():
        from urllib3.exceptions import HTTPError  # Slow to load, and few processes send.

        from heedful.models.endpoints import client_for

    id, now, body = f"msg_{request.id}", int(time.time()), body_of(webhook, request)
    signature = base64.b64encode(hmac.digest(_key(webhook.secret), f"{id}.{now}.".encode() + body, "sha256"))
    headers = {"webhook-id": id, "webhook-timestamp": str(now), "webhook-signature": f"v1,{signature.decode()}"}
    try:
        with client_for(webhook.url) as client:
            reply = client.request(
                "POST",
                webhook.url,
                body=body,
                headers=headers | {"Content-Type": "application/json"},
                timeout=TIMEOUT_SECONDS,
                retries=False,
                redirect=False,
                preload_content=False,
            )
            reply.close()
    except (HTTPError, OSError, ValueError) as error:
        return Failure(f"it cannot be reached ({type(error).__name__})")
    if 200 <= reply.status < 300:
        return None
    wait = reply.headers.get("Retry-After", "")
    seconds = int(wait) if wait.isascii() and wait.isdigit() and len(wait) < 6 else 0
    return Failure(f"it answered {reply.status}", is_final=reply.status == 410, retry_after=seconds)
