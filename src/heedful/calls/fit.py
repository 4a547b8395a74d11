"""Whether a grant fits a call. In a pattern `*` is any text and `?` any character, and the whole value must fit."""

import fnmatch
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import lru_cache

from heedful.calls.parse.parsed import ParsedCall
from heedful.calls.parse.paths import is_absolute, may_touch, resolve
from heedful.calls.parse.recipients import Recipients, is_url, plain_name, plain_resource
from heedful.core.calls import Grant, Operation


@dataclass(frozen=True, slots=True)
class Attempt:
    """Who tries what, and when."""

    tool: str
    agent: str | None
    operation: Operation
    now: datetime
    spent: Mapping[str, Decimal] = field(default_factory=dict)
    """By grant id, what has gone towards its `max_total` in the period that ends now."""
    parsed: ParsedCall | None = None


def lapse(grant: Grant, now: datetime) -> str | None:
    """The field that has ended the grant, if one has."""
    if grant.revoked_at is not None:
        return "revoked_at"
    if grant.expires_at is not None and now >= grant.expires_at:
        return "expires_at"
    return "uses" if grant.uses is not None and grant.used >= grant.uses else None


def differences(grant: Grant, attempt: Attempt) -> Iterator[str]:
    """The fields of an allow grant that the call does not fit. What could not be read fits nothing."""
    operation = attempt.operation
    for name, pattern, value in (("tool", grant.tool, attempt.tool), ("agent", grant.agent, attempt.agent)):
        if pattern is not None and not (pattern == "*" or (value is not None and fits(pattern, value))):
            yield name
    if grant.action_type not in (None, operation.action_type):
        yield "action_type"
    if grant.resource is not None and not (
        operation.resources
        and "resource" not in operation.unreadable
        and all(allows_resource(grant.resource, resource) for resource in operation.resources)
    ):
        yield "resource"
    if grant.recipient is not None and not (
        operation.recipients
        and "recipient" not in operation.unreadable
        and all(allows_recipient(grant.recipient, name, operation.urls) for name in operation.recipients)
    ):
        yield "recipient"
    if grant.scope is not None and (
        operation.scope is None or "scope" in operation.unreadable or not fits(grant.scope, operation.scope)
    ):
        yield "scope"
    if grant.max_amount is not None and (operation.amount is None or operation.amount > grant.max_amount):
        yield "max_amount"
    if grant.max_total is not None and (
        operation.amount is None
        or attempt.spent.get(grant.id, 0) + Decimal(str(operation.amount)) > Decimal(str(grant.max_total))
    ):
        yield "max_total"
    if ended := lapse(grant, attempt.now):
        yield ended


def blocks(grant: Grant, attempt: Attempt) -> bool | None:
    """Whether a block grant fits. None if it would, but for a field that could not be read."""
    operation = attempt.operation
    if (
        (grant.tool is not None and not fits_loosely(grant.tool, attempt.tool))
        or (grant.agent is not None and not fits_loosely(grant.agent, attempt.agent or ""))
        or grant.action_type not in (None, operation.action_type)
        or lapse(grant, attempt.now)
    ):
        return False
    missed, doubted = set(), set(operation.unreadable)
    touched = (*operation.resources, *operation.incidental)
    if grant.resource is not None and not any(blocks_resource(grant.resource, one) for one in touched):
        seen = _blocks_a_path(grant.resource, attempt.parsed) if attempt.parsed else False
        missed |= set() if seen else {"resource"}
        doubted |= {"resource"} if seen is None else set()
    if grant.recipient is not None:
        reached = _reached(attempt)
        if not any(blocks_recipient(grant.recipient, name, tuple(reached.urls)) for name in reached.names):
            missed.add("recipient")
    if grant.scope is not None and (operation.scope is None or not fits_loosely(grant.scope, operation.scope)):
        missed.add("scope")
    if not missed:
        return True
    return None if missed <= doubted else False


def _reached(attempt: Attempt) -> Recipients:
    """The call's recipients, and the URLs of the commands inside its runners."""
    reached = Recipients(list(attempt.operation.recipients), list(attempt.operation.urls))
    for step in attempt.parsed.steps if attempt.parsed else ():
        for word in step.argv if step.runners else ():
            if is_url(word) and word not in step.prose:
                reached.add_url(word)
    return reached


def _blocks_a_path(pattern: str, parsed: ParsedCall) -> bool | None:
    """Whether the call touches what the pattern names. None if it may."""
    doubt = not parsed.understood
    if not is_url(pattern) and re.search(r"[/\\.~]", pattern):
        place = resolve(pattern)
        for step in parsed.steps:
            paths = (*step.reads, *step.writes, *step.deletes, *step.mentions)
            # A relative pattern such as `*.pem` does not say where such files are, so no search is known to reach one.
            if step.touched(paths, pattern, root=parsed.cwd, searching=is_absolute(place)):
                return True
            if is_absolute(place) and any(fits_loosely(place, path) for path in paths):
                return True
            doubt = doubt or any(may_touch(path, pattern) for path in paths)
    return None if doubt else False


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
