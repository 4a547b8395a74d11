"""Which of an undeclared tool's arguments are its recipients, its resources and its scope."""

import re
from collections.abc import Sequence

from heedful.calls.parse.arguments import Leaf, words
from heedful.calls.parse.recipients import Recipients, is_addresses, is_url


def _set(text: str) -> frozenset[str]:
    return frozenset(words(text))


_ADDRESSEES = _set("to cc bcc recipient recipients payee payees beneficiary beneficiaries receiver receivers addressee")
_GUESTS = _set("attendee attendees invitee invitees guests participants")
_DESTINATIONS = _set("channel channels chat phone mobile iban vendor supplier merchant wallet destination dest")
_FALLBACKS = _set("user username customer client contact member patient tenant employee account number address")
_QUALIFIERS = _set(
    "id ids name names email emails address addresses number numbers list account phone user users url iban wallet "
    "send forward mail share with pay transfer additional extra"
)
_LINKS = _set("url urls uri endpoint webhook link href host hostname")
_PROSE = _set("body text content message subject title description note notes comment summary reason html query")
_SENDERS = _set("from sender author")
_FILES = _set("path paths file files filename filenames filepath directory dir folder")
_RESOURCE_RANKS = (
    _set("resource resources"),
    _FILES | _set("source destination src dst dest"),
    _set("url urls uri endpoint"),
    _set("repo repository table collection bucket dataset index zone service database document"),
)
_SCOPES = ("scope", "environment", "env", "stage", "namespace", "workspace", "project", "branch", "purpose")
_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ].*)?|\d\d?:\d\d.*")


def _keyed(key: Sequence[str], heads: frozenset[str]) -> bool:
    return bool(heads.intersection(key)) and all(word in heads or word in _QUALIFIERS for word in key)


def find_recipients(found: Sequence[Leaf], recipients: Recipients, *, reads: bool, sends: bool) -> None:
    given = [leaf for leaf in found if not leaf.blank]
    addressed = [leaf for leaf in given if any(_keyed(key, _ADDRESSEES) for key in (leaf.key, *leaf.parents))]
    with_address = {leaf.path[:-1] for leaf in addressed if is_addresses(str(leaf.value))}
    for leaf in addressed:
        if _keyed(leaf.key, _ADDRESSEES):
            is_person = not _TIME.fullmatch(str(leaf.value)) and not (isinstance(leaf.value, bool) and not sends)
        else:  # One field of a record such as {"name": "Ana", "email": "ana@acme.example"}.
            is_person = set(leaf.key) <= _QUALIFIERS and not (leaf.name == "name" and leaf.path[:-1] in with_address)
        if is_person:
            recipients.add(leaf.value)
    for leaf in given:
        if not isinstance(leaf.value, str) or _PROSE.intersection(leaf.key[-1:]):
            continue
        if is_url(leaf.value) and not leaf.value.startswith("file:"):
            recipients.add_url(leaf.value)
        elif _LINKS.intersection(leaf.key[-1:]) and not re.match(r"/(?!/)|file:", leaf.value):
            recipients.add(leaf.value)
        elif not reads and not _SENDERS.intersection(leaf.key) and leaf.name != "reply_to":
            mailbox = "@" in leaf.value and leaf.key[-1:] in (("email",), ("emails",))
            if mailbox or is_addresses(leaf.value) or _keyed(leaf.key, _GUESTS):
                recipients.add(leaf.value)
    if not sends:
        return
    for heads in (_DESTINATIONS, _FALLBACKS):
        if heads is _DESTINATIONS or not recipients.names:
            for leaf in given:
                if _keyed(leaf.key, heads):
                    recipients.add(leaf.value)
    recipients.unreadable = recipients.unreadable or not recipients.names


def find_resources(found: Sequence[Leaf]) -> tuple[list[str], list[str]]:
    """The resources, and the lesser candidates, which a block grant may still name."""
    ranked: dict[int, list[str]] = {}
    for leaf in found:
        if not leaf.blank and not isinstance(leaf.value, bool) and (rank := _resource_rank(leaf)) is not None:
            ranked.setdefault(rank, []).append(str(leaf.value))
    if not ranked:
        return [], []
    best = min(ranked)
    # An argument named `resource` must not stand in for the path that the tool really uses.
    resources = ranked.pop(best) + (ranked.pop(1, []) if best == 0 else [])
    if best >= len(_RESOURCE_RANKS):
        first = next(leaf.path for leaf in found if not leaf.blank and _resource_rank(leaf) == best)
        own = [str(leaf.value) for leaf in found if leaf.path == first and not leaf.blank]
        resources, ranked[best] = own, resources
    return resources, [value for values in ranked.values() for value in values]


def _resource_rank(leaf: Leaf) -> int | None:
    key = leaf.key
    if not key:
        return None
    head = key[-2] if len(key) > 1 and key[-1] in ("name", "id", "ids") else key[-1]
    for rank, heads in enumerate(_RESOURCE_RANKS):
        if head in heads and (rank != 1 or head in _FILES or re.search(r"[/\\]|\.\w+$", str(leaf.value))):
            return rank
    if key[-1] in ("id", "ids"):
        # In `cancel(user_id, order_id)` it is the order that is acted on.
        return len(_RESOURCE_RANKS) + (head in _FALLBACKS or head in ("payment", "method"))
    return len(_RESOURCE_RANKS) + 2 if leaf.name in ("name", "key", "target", "account") else None


def find_scope(found: Sequence[Leaf]) -> list[Leaf]:
    for name in _SCOPES:
        if scopes := [leaf for leaf in found if leaf.name == name and not leaf.blank]:
            return scopes
    return []
