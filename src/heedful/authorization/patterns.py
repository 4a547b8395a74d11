"""A grant's patterns: `*` is any text and `?` any character, and the whole value must fit."""

import fnmatch
import re
from functools import lru_cache

from heedful.authorization.addresses import is_url, plain_name, plain_resource


@lru_cache(maxsize=8192)
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(fnmatch.translate(pattern.replace("[", "[[]")))


def fits(pattern: str, value: str) -> bool:
    if "*" not in pattern and "?" not in pattern:
        return pattern == value
    return bool(_compiled(pattern).match(value))


def fits_loosely(pattern: str, value: str) -> bool:
    """For a block grant, which a change of case or spacing must not slip past."""
    return fits(_loose(pattern), _loose(value))


@lru_cache(maxsize=8192)
def _loose(text: str) -> str:
    return " ".join(text.casefold().split())


def url_fits(pattern: str, url: str) -> bool:
    """Part by part, so that a `*` in the host cannot reach into the path."""
    (scheme, host, path), (its_scheme, its_host, its_path) = _url_parts(pattern), _url_parts(url)
    return fits(scheme, its_scheme) and fits(host, its_host) and (path is None or fits(path, its_path or ""))


def _url_parts(url: str) -> tuple[str, str, str | None]:
    scheme, _, rest = url.partition("://")
    host, slash, path = rest.partition("/")
    return scheme.lower(), host.lower(), path if slash else None


def allows_resource(pattern: str, resource: str) -> bool:
    if pattern == "*":
        return True
    if is_url(pattern):
        return is_url(resource) and "\\" not in resource and url_fits(pattern, resource)
    climbs = re.search(r"(^|[/\\ ])\.\.([/\\ ]|$)", resource) and ".." not in pattern
    return not climbs and (fits(pattern, resource) or fits(plain_resource(pattern), resource))


def blocks_resource(pattern: str, resource: str) -> bool:
    if is_url(pattern) and is_url(resource):
        return blocks_url(pattern, resource)
    pattern = plain_resource(pattern)
    # Deleting `/srv/keys` deletes all of `/srv/keys/*`.
    return fits_loosely(pattern, resource) or (pattern.endswith("/*") and fits_loosely(pattern[:-2], resource))


def blocks_url(pattern: str, url: str) -> bool:
    """Whatever the scheme, and on any port unless the pattern names one."""
    pattern, url = "*://" + pattern.partition("://")[2].lower(), url.lower()
    return url_fits(pattern, url) or url_fits(pattern, re.sub(r"^(\w+://[^/:]+):\d+", r"\1", url))


@lru_cache(maxsize=8192)
def _recipient_pattern(pattern: str) -> str:
    return pattern if re.fullmatch(r"\d+(\.\d+){3}", pattern) else plain_name(pattern)


def allows_recipient(pattern: str, recipient: str, urls: tuple[str, ...]) -> bool:
    if not is_url(pattern):
        return fits(_recipient_pattern(pattern), recipient)
    own = [url for url in urls if re.sub(r":\d+$", "", _url_parts(url)[1]) == recipient]
    return bool(own) and all(url_fits(pattern, url) for url in own)


def blocks_recipient(pattern: str, recipient: str, urls: tuple[str, ...]) -> bool:
    if is_url(pattern):
        return any(blocks_url(pattern, url) for url in urls)
    # ana+tag@acme.example is Ana's mailbox, and a block on a host covers its mailboxes.
    spellings = (recipient, re.sub(r"\+[^@]*@", "@", recipient), recipient.rpartition("@")[2])
    return any(fits(_recipient_pattern(pattern), spelling) for spelling in spellings)
