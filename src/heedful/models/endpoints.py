"""Requests to the model endpoints that a user configures."""

import json
import urllib.error
import urllib.parse
import urllib.request
from http.client import HTTPException
from typing import Any

from heedful.core.errors import ModelError

_TIMEOUT_SECONDS = 120


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the key to a host that the user never named."""

    def redirect_request(self, *arguments: Any, **keywords: Any) -> None:
        return None


def post_json(url: str, body: object, *, key: str | None, key_name: str) -> Any:
    """Post JSON and read the JSON reply. `key_name` is the setting to name if the key is refused."""
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
    host = urllib.parse.urlsplit(url).netloc.rpartition("@")[2]
    try:
        request = urllib.request.Request(url, json.dumps(body).encode(), headers)
        with urllib.request.build_opener(_NoRedirects).open(request, timeout=_TIMEOUT_SECONDS) as reply:
            return json.load(reply)
    except urllib.error.HTTPError as error:
        error.close()
        cure = f"Set {key_name}" if error.code in (401, 403) else "Check the model's name and the server's log"
        raise ModelError(f"The endpoint at {host} answered {error.code}. {cure}.") from None
    except (OSError, HTTPException) as error:
        cause = getattr(error, "reason", type(error).__name__)
        raise ModelError(f"Cannot reach the endpoint at {host} ({cause}). Check that it is running.") from None
    except ValueError:
        raise ModelError(f"The endpoint at {host} did not answer in JSON. Check its URL.") from None
