"""Whether a tool only reads, from its name and description.

A linear model over words and the kinds of verb that they are. `training/read_only/` makes its weights.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise, takewhile

from heedful.calls.parse.arguments import words
from heedful.core.calls import ActionType
from heedful.core.text import sentences

_READ_MARGIN = 0.7
"""The log-odds above which a tool is taken for a read. It is above zero because doubt must not let a call through."""

_JOINERS = frozenset({"and", "or", "then"})
_OBJECTS = frozenset(words("a an the all any every one some it your up out off down back new this"))
_REPORTING = frozenset(words("returns provides provide reports gives"))
# Verbs that are seldom nouns. No description, which the tool's own server writes, makes these a read.
_NEVER_READ = frozenset(
    words(
        "create add update edit modify delete remove write set put insert upsert append replace rename move upload "
        "send pay cancel drop purge erase wipe destroy kill terminate revoke approve publish submit withdraw"
    )
)
_PREAMBLE = re.compile(
    r"^\W*(?:(?:use |call )?(?:this|a|the) (?:tool|function|endpoint|method)|use this|tool|it|this)?\s*"
    r"(?:(?:can be |is )?used |allows (?:you )?|lets you |will |helps (?:you )?|when you (?:need|want) )?(?:to |for )?"
    r"(?:(?:bulk|batch|\w+ly)[ -])?",
    re.IGNORECASE,
)


def name_words(tool: str) -> tuple[str, ...]:
    """The words of a tool's own name, without the server's, as in `mcp__crm__find_contact`."""
    return words(tool.rpartition("__")[2] if tool.startswith("mcp__") else tool)


def _kind(word: str) -> str:
    if word in LOOKING:
        return "look"
    return "write" if word in WRITING else "act" if word in ACTING else "none"


def features(tool: str, description: str) -> set[str]:
    # In `find_parcel_by_order`, what follows "by" is how it is found, and no verb.
    name = tuple(takewhile(lambda word: word != "by", name_words(tool))) or ("",)
    named = _kind(_name_verbs(tool)[0])
    found = {f"name-verb:{named}", f"name-first:{_kind(name[0])}", f"name-last:{_kind(name[-1])}", "bias"}
    found |= {f"first:{name[0]}", f"last:{name[-1]}", *(f"name:{word}" for word in name)}
    found |= {f"name-has:{_kind(word)}" for word in name if word in KNOWN}
    if _NEVER_READ.intersection(name[1:]):
        found.add("name-later:changes")
    elif named == "look" and len(name) > 1:
        found.add("name-looks-at-a-thing")
    if name[-1].endswith("s") and not name[-1].endswith("ss"):
        found.add("name-plural")
    if description:
        found.update(_description_features(description))
        found |= {f"{feature}+{named}" for feature in found if feature.startswith("lead-kind:")}
    else:
        found.add(f"undescribed:{named}")
    return found


def _description_features(description: str) -> Iterator[str]:
    said = sentences(description)[:6] or [""]
    opening = words(_PREAMBLE.sub("", said[0]))[:30] or ("",)
    lead = base_form(opening[0])
    kind = _kind(lead)
    if lead in _REPORTING:
        kind = "look"
    elif lead in RUNNING and kind != "look":
        kind = "run"
    elif kind == "none":
        # "Freeze a card" is an order, though its verb is unknown. "Prices of a product" is a thing returned.
        kind = "order" if _OBJECTS.intersection(opening[1:2]) else "thing"
    yield from (f"lead:{lead}", f"lead-kind:{kind}")
    yield from (f"says:{word}" for word in opening[1:])
    for sentence in said[1:]:
        if (later := words(_PREAMBLE.sub("", sentence))) and later[0] in KNOWN:
            yield f"later-kind:{_kind(later[0])}"
    for joined in re.findall(
        r"(?:,|\band|\bor|\bthen) (?:optionally |also )?(\w+) (?:an?|the|it|them|its|all|new)\b", said[0]
    ):
        yield f"joined-kind:{_kind(base_form(joined.lower()))}"
    if second := re.match(r"\w+(?:,| and| or|/) ?(\w+)", said[0]):
        yield f"joined-kind:{_kind(base_form(second[1].lower()))}"
    if re.search(r"read-only|(does not|doesn't|without|never) (modif|chang|writ|sav|send)", description, re.IGNORECASE):
        yield "disclaims"


def _name_verbs(tool: str) -> tuple[str, list[str]]:
    """The name's first verb, and the words joined on as in `get_or_create`."""
    name = name_words(tool)
    first = next((word for word in name if word in KNOWN), "")
    return first, [word for before, word in pairwise(name) if before in _JOINERS]


def only_runs(tool: str) -> bool:
    """Whether the name leaves it to a command to say what happens, as `run_query` does and `save_query` does not."""
    first, joined = _name_verbs(tool)
    return not any(word in CHANGING and word not in RUNNING for word in (first, *joined))


def sends(tool: str) -> bool:
    first, _ = _name_verbs(tool)
    return first in SENDING or first == "post"


def margin(tool: str, description: str) -> float:
    """The score that a read must pass. An undescribed name that has no verb of looking leaves more doubt."""
    return _READ_MARGIN if description or LOOKING.intersection(name_words(tool)) else 3 * _READ_MARGIN


def plainly_changes(tool: str) -> bool:
    first, joined = _name_verbs(tool)
    return first in _NEVER_READ or any(word in CHANGING for word in joined)


@lru_cache(maxsize=2048)
def _judged(tool: str, description: str) -> ActionType:
    from heedful.calls.parse.tool_weights import WEIGHTS

    score = sum(WEIGHTS.get(feature, 0.0) for feature in sorted(features(tool, description)))
    if score > margin(tool, description) and not plainly_changes(tool):
        return ActionType.READ
    opening = [base_form(word) for word in words(_PREAMBLE.sub("", description))[:1]]
    verb = next((word for word in (*name_words(tool), *opening) if word in CHANGING), None)
    return ActionType.WRITE if verb in WRITING else ActionType.EXECUTE


def action_of_tool(tool: str, description: str | None) -> ActionType:
    return _judged(tool, (description or "").strip()[:1500])


LOOKING = frozenset(
    words(
        "get list read search find fetch retrieve show view describe lookup look query count inspect browse compare "
        "diff preview peek calculate compute estimate summarize summarise analyze analyse explain check validate "
        "display ls cat grep glob stat head tail whoami obtain enumerate locate discover explore examine identify "
        "detect determine predict forecast recommend suggest translate geocode measure tell think ping exists"
    )
)
WRITING = frozenset(
    words(
        "create add update edit modify delete remove write set put patch insert upsert append prepend replace rename "
        "move copy save store upload import change clear reset archive unarchive restore mark label tag untag assign "
        "unassign attach detach link unlink close reopen complete uncomplete cancel merge commit checkout stage "
        "unstage revert undo redo drop truncate purge erase wipe destroy discard trash rm mv cp mkdir del make new "
        "duplicate clone fork star unstar pin unpin lock unlock enable disable toggle register unregister enroll "
        "enrol subscribe unsubscribe follow unfollow mute unmute snooze dismiss acknowledge ack reorder reschedule "
        "schedule record comment annotate adjust amend correct configure increment decrement manage overwrite prune "
        "flush evict expire extend renew fill flag hide unhide ingest init initialize rate react vote like bookmark "
        "accept decline reject join leave forget remember rebase stash squash alter dedupe split swap switch "
        "unset upvote draft edit fix cleanup clean resize convert"
    )
)
SENDING = frozenset(
    words("send email mail forward reply notify message text sms dm share invite pay transfer wire remit")
)
RUNNING = frozenset(words("run execute exec eval evaluate invoke call request do perform query"))
"""These say nothing of what is run: a command or a method does."""
ACTING = (SENDING | RUNNING) - {"query"} | frozenset(
    words(
        "post publish unpublish deploy release launch start stop restart reboot kill terminate trigger dispatch "
        "submit approve deny refund charge buy sell purchase order book reserve withdraw deposit issue grant revoke "
        "ban unban kick block unblock suspend resume pause install uninstall upgrade downgrade provision scale "
        "rollback rotate push pull sync migrate apply click press type drag tap turn play print sign broadcast "
        "escalate retry rerun abort void capture place exchange ship activate deactivate connect disconnect login "
        "logout authenticate authorize mint burn stake drain cordon promote demote build rebuild reindex arm disarm "
        "shutdown interrupt spawn respond redeem settle finalize confirm export prescribe dispense"
    )
)
CHANGING = WRITING | ACTING
KNOWN = LOOKING | CHANGING


def base_form(word: str) -> str:
    """`lists` is `list`, and `modifies` is `modify`."""
    for ending, replacement in (("", ""), ("s", ""), ("es", ""), ("ies", "y")):
        if word.endswith(ending) and (base := word.removesuffix(ending) + replacement) in KNOWN:
            return base
    return word
