"""Recipients, URLs and paths in one spelling each, so that a pattern cannot be slipped past."""

import posixpath
import re
import unicodedata
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

_ADDRESS = re.compile(r"[\w.+'=&#$*/?^`{|}~-]{1,64}@[\w-]+(?:\.[\w-]+)*\.?")
_NAMED = re.compile(r'(?:^|(?<=[,;\n]))\s*(?:"[^"@]{0,200}"|[^<>@,;"\n]{0,200})\s*<([^<>]{1,320})>')
_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]{0,20}://")
_BARE_URL = re.compile(r"(?://)?[\w-]+(?:\.[\w-]+)+\.?(?::\d+)?[/?#\\]|(?://)?[\w-]+(?:\.[\w-]+)+\.?:\d+$")
_HOST = re.compile(r"[\w.-]+|[0-9a-f:]+")
_PHONE = re.compile(r"\+?[\d(][\d ().-]{6,}")
_IBAN = re.compile(r"[a-z]{2}\d\d(?: ?[a-z\d]{4}){2,7}(?: ?[a-z\d]{1,4})?")
_DEFAULT_PORTS = {"http": 80, "https": 443}
_MAX_LENGTH = 100_000


def is_url(text: str) -> bool:
    return bool(_URL.match(text.strip()))


def is_addresses(text: str) -> bool:
    """Whether the text is nothing but e-mail addresses."""
    if "@" not in text or len(text) > _MAX_LENGTH:
        return False
    parts = re.split(r"[,;\s]+", _NAMED.sub(r" \1 ", text).strip().removeprefix("mailto:"))
    return all(_ADDRESS.fullmatch(part) and "." in part.partition("@")[2] for part in parts if part)


def plain_name(text: str) -> str:
    name = " ".join(unicodedata.normalize("NFKC", text).lower().replace("。", ".").split())
    return re.sub(r"[ ().-]", "", name) if _PHONE.fullmatch(name) or _IBAN.fullmatch(name) else name


def split_url(url: str) -> tuple[str, str, str] | None:
    """The scheme, the host with any unusual port, and the resolved path. None where clients could disagree."""
    url = url.strip()
    if "\\" in url or not url.isprintable():
        return None
    try:
        parts = urlsplit(url if is_url(url) else f"https://{url.removeprefix('//')}")
        host, port = plain_name(parts.hostname or "").rstrip("."), parts.port
    except ValueError:
        return None
    if re.fullmatch(r"[\d.]+", parts.hostname or ""):
        host = (parts.hostname or "").rstrip(".")  # An IP address, not a telephone number.
    if not _HOST.fullmatch(host):
        return None
    if port not in (None, _DEFAULT_PORTS.get(parts.scheme)):
        host = f"{host}:{port}"
    return parts.scheme, host, _resolved(unquote(parts.path) or "/")


def plain_resource(resource: str) -> str:
    """`/srv/public/../private` is `/srv/private`, and a URL loses its login, query and fragment."""
    if is_url(resource) and (parts := split_url(resource)):
        return "{}://{}{}".format(*parts)
    if resource.startswith("file://"):
        return _resolved(unquote(resource.removeprefix("file://")))
    if re.search(r"(^|[/\\])\.\.?([/\\]|$)|(?<!:)//", resource):
        return _resolved(resource.replace("\\", "/"))
    return resource


def _resolved(path: str) -> str:
    resolved = posixpath.normpath(re.sub("/+", "/", path))
    return f"{resolved}/" if path.endswith("/") and resolved != "/" else resolved


@dataclass(slots=True)
class Recipients:
    """Collects whom a call reaches."""

    names: list[str] = field(default_factory=list)
    urls: list[str] = field(default_factory=list)
    unreadable: bool = False

    def add(self, value: object) -> None:
        """Add every recipient in one value, such as `Ana <ana@acme.example>; bo@acme.example`."""
        if isinstance(value, bool) or not isinstance(value, str | int) or len(str(value)) > _MAX_LENGTH:
            self.unreadable = True
            return
        text = unicodedata.normalize("NFKC", str(value))
        for part in re.split(r"[,;\r\n]+", _NAMED.sub(r",\1,", text)):
            several = "@" in part or "://" in part
            for one in part.split() if several else [part.strip()]:
                if one:
                    self._add_one(one)

    def add_url(self, url: str) -> None:
        if parts := split_url(url):
            self.names.append(re.sub(r"^([^:]+):\d+$", r"\1", parts[1]))
            self.urls.append("{}://{}{}".format(*parts))
        else:
            self.unreadable = True

    def _add_one(self, text: str) -> None:
        name = plain_name(text).removeprefix("mailto:")
        if is_url(text) or ("@" not in text and _BARE_URL.match(text)):
            self.add_url(text)
        elif not name.isprintable() or ("@" in name[1:] and not _ADDRESS.fullmatch(name)):
            self.unreadable = True
            self.names += [address.rstrip(".") for address in _ADDRESS.findall(name[:2000])]
        else:
            self.names.append(name.rstrip(".") if " " not in name else name)
