"""Masking a server's message without breaking the protocol."""

import base64
from collections.abc import Callable, Mapping
from typing import Any

from heedful.integrations.proxy.link import Message, part

Mask = Callable[[Any], Any]

# These numbers and names are the protocol's. One that happened to equal a PIN must not turn into a handle.
_ROUTING = {
    "params": ("progressToken", "requestId", "progress", "total", "level"),
    "result": ("resultType", "requestState", "nextCursor", "protocolVersion", "ttlMs"),
    "error": ("code",),
}


def masked_message(message: Message, mask: Mask) -> Message:
    bodies = {name: body for name in _ROUTING if (body := part(message, name))}
    return message | {name: _masked_body(body, _ROUTING[name], mask) for name, body in bodies.items()}


def _masked_body(body: Mapping[str, Any], routing: tuple[str, ...], mask: Mask) -> Message:
    kept = {key: body[key] for key in routing if key in body}
    return {**_encoded(mask(_decoded({key: one for key, one in body.items() if key not in kept}))), **kept}


def _decoded(value: Any) -> Any:
    """A file travels in base64, where a secret has other spellings at each offset."""
    if isinstance(value, list):
        return list(map(_decoded, value))
    if not isinstance(value, dict):
        return value
    file = "blob" if "uri" in value else "data" if value.get("type") in ("image", "audio") else None
    return {key: _bytes(one) if key == file else _decoded(one) for key, one in value.items()}


def _bytes(value: Any) -> Any:
    try:
        return base64.b64decode(value, validate=True)
    except (ValueError, TypeError):
        return value


def _encoded(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_encoded, value))
    if isinstance(value, dict):
        return {key: _encoded(one) for key, one in value.items()}
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value
