"""The forms in which a stored value turns up in a call or in a tool's output."""

import base64
import html
import json
import re
from urllib.parse import quote, quote_plus

_GROUPED = re.compile(r"[A-Z\d+(][A-Z\d ()-]{7,}")


def spellings(value: str) -> set[str]:
    """The value as written, escaped for a URL, JSON, Python or HTML, in base64, and without its grouping."""
    found = {value}
    if not (value.isascii() and value.isalnum()):
        found |= {quote(value, safe=""), quote(value), quote_plus(value), html.escape(value)}
        found |= {json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1], repr(value)[1:-1]}
    if len(value) >= 8:
        found.add(base64.b64encode(value.encode()).decode().rstrip("="))
    if _GROUPED.fullmatch(value):
        found.add(re.sub(r"[ ()-]", "", value))
    return found
