"""Requests to the model endpoints that a user configures."""

import ipaddress
import json
import re
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3.exceptions import HTTPError, MaxRetryError

from heedful.core.errors import ModelError

if TYPE_CHECKING:
    from urllib3 import BaseHTTPResponse

_TIMEOUT = urllib3.Timeout(connect=10, read=120)
_LONGEST_WAIT_SECONDS = 65
_BAD_REQUEST = (400, 413, 422)


class BadRequestError(ModelError):
    """The endpoint refused what was asked of it, and might take it in another form."""

    def __init__(self, message: str, reply: bytes = b"") -> None:
        super().__init__(message)
        self.about_temperature = b"temperature" in reply


class _Retry(urllib3.Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        """Some providers give a fraction of a second, and one whose day's quota is spent gives hours."""
        is_number = re.fullmatch(r"\d+(?:\.\d+)?", retry_after.strip())
        seconds = float(retry_after) if is_number else super().parse_retry_after(retry_after)
        if seconds > _LONGEST_WAIT_SECONDS:
            raise ModelError(
                f"The endpoint asks for a wait of {seconds:,.0f} seconds. Try again then, or raise its limit."
            )
        return seconds


_RETRY = _Retry(
    total=5,
    connect=1,
    read=1,
    other=0,
    allowed_methods=["POST"],
    status_forcelist=(408, 429, 502, 503, 504, 529),
    backoff_factor=0.5,
    raise_on_status=False,
)


def joined(url: str, path: str) -> str:
    """The path goes before any query, and is not added to a URL that ends in it, as those in Azure's portal do."""
    base, mark, query = url.partition("?")
    return base.rstrip("/").removesuffix(path) + path + mark + query


def post_json(url: str, body: object, *, key: str | None, key_name: str) -> Any:
    """Post JSON and read the JSON reply. `key_name` is the setting to name if the key is refused."""
    host = re.split(r"[/?#]", url.partition("//")[2])[0].rpartition("@")[2]
    try:
        with client_for(url) as client:
            # A redirect would carry the key to a host that the user never named.
            reply = client.request("POST", url, json=body, headers=_authorization(url, key), redirect=False)
    except HTTPError as error:
        reason = error.reason if isinstance(error, MaxRetryError) else error
        cause = getattr(reason and reason.__cause__, "strerror", None) or type(reason).__name__
        raise ModelError(f"Cannot reach the endpoint at {host} ({cause}). Check that it is running.") from None
    except ValueError:
        raise ModelError(f"Cannot ask the endpoint at {host}. Check its URL, and {key_name}.") from None
    if not 200 <= reply.status < 300:
        raise _refusal(reply, host, key_name)
    try:
        return json.loads(reply.data)
    except (ValueError, RecursionError):
        raise ModelError(f"The endpoint at {host} did not answer in JSON. Check its URL.") from None


def client_for(url: str) -> urllib3.PoolManager:
    """One for each request, so that a fork shares no socket."""
    parts = urlsplit(url)
    proxy = getproxies().get(parts.scheme)
    if not proxy or _is_this_machine(parts.hostname or "") or proxy_bypass(parts.netloc):
        return urllib3.PoolManager(retries=_RETRY, timeout=_TIMEOUT)
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    login = urllib3.util.parse_url(proxy).auth
    headers = urllib3.make_headers(proxy_basic_auth=login and unquote(login))
    return urllib3.ProxyManager(proxy, proxy_headers=headers, retries=_RETRY, timeout=_TIMEOUT)


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def _authorization(url: str, key: str | None) -> dict[str, str]:
    if not key:
        return {}
    # Azure's dated API takes a key in a header of its own, and only an Entra token, which is a JWT, as a bearer.
    is_azure_key = "api-version=" in urlsplit(url).query and not key.startswith("eyJ")
    return {"Authorization": f"Bearer {key}"} | ({"api-key": key} if is_azure_key else {})


def _refusal(reply: "BaseHTTPResponse", host: str, key_name: str) -> ModelError:
    """Its body may quote the text, so none of it is repeated."""
    cures = {401: f"Set {key_name}", 403: f"Set {key_name}", 429: "Its rate limit or quota is spent, so try later"}
    cure = cures.get(reply.status, "Check the model's name and the server's log")
    message = f"The endpoint at {host} answered {reply.status}. {cure}."
    return BadRequestError(message, reply.data) if reply.status in _BAD_REQUEST else ModelError(message)
