"""Tools that a rule names, by their own name or by their deed, and the amounts that it sets for them."""

import re
from fnmatch import fnmatchcase

from heedful.calls.parse.arguments import words
from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.core.calls import ActionType
from heedful.rules.derive.derivation import Check
from heedful.rules.derive.wording import OUTWARD, pattern
from heedful.rules.quantities import MONEY, quantities, singular

_NAME = re.compile(r"[A-Za-z][\w*-]*")
_AGENTS_OWN = re.compile(r"mcp__\S+|Web(?:Fetch|Search)|TodoWrite|NotebookEdit|MultiEdit")
_THING = pattern(r"(?:an? |any )?([a-z-]{3,})")
_NO_THINGS = pattern(r"anything|everything|them|this|that|these|those|code|files?")
_SAME_DEED = {"send": ("send", "forward", "reply"), "delete": ("delete", "remove", "erase", "destroy", "purge")}
_SAME_DEED |= {"issue": ("issue", "create", "process"), "post": ("post", "send", "create", "publish")}
_ABOVE = pattern(
    r"(?:(?:issue|make|process|send|approve|give) )?(?:an? |any )?"
    r"(?P<deed>refund|payment|pay|transfer|purchase|payout|withdrawal|charge)s?(?: anything| anyone)?(?: of)? "
    r"(?:over|above|exceeding|(?:more|greater|larger) than) (?P<figure>\S+(?: [a-z]+)?)"
)
_MOVES_MONEY = {"payment": ("payment", "pay"), "pay": ("payment", "pay"), "withdrawal": ("withdrawal", "withdraw")}


def named(snippet: str, *, surely: bool) -> Check | None:
    """It is `surely` a tool if the rule calls it one."""
    if not (_AGENTS_OWN.fullmatch(snippet) or (surely and _NAME.fullmatch(snippet))):
        return None
    wanted = snippet.lower()
    globs = (wanted, f"*__{wanted}", f"*.{wanted}", f"{wanted}__*")
    return Check(f"calls `{snippet}`", lambda _, call: any(fnmatchcase(call.tool.lower(), one) for one in globs))


def by_deed(verb: str, thing: str) -> Check | None:
    """ "Send any email" is what `send_email` does."""
    noun = _THING.fullmatch(thing)
    if verb not in OUTWARD or not noun or _NO_THINGS.fullmatch(noun[1]):
        return None
    name = singular(noun[1].lower().replace("-", ""))
    return tool_for(_SAME_DEED.get(verb, (verb,)), (name, "mail", "gmail") if name == "email" else (name,))


def tool_for(verbs: tuple[str, ...], nouns: tuple[str, ...] = ()) -> Check:
    def test(step: Step, call: ParsedCall) -> bool:
        own = [singular(word) for word in words(call.tool.rpartition("__")[2])]
        # `delete_customer_note` deletes no customer.
        things = [word for word in own if word not in verbs and word not in ("message", "tool")]
        is_named = any(word in verbs for word in own) and (not nouns or any(word in nouns for word in things[-1:]))
        return is_named and not step.program and call.operation.action_type is not ActionType.READ

    return Check(f"calls a tool named for {' '.join([verbs[0], *nouns[:1]])}", test)


def over_amount(deed: str) -> Check | None:
    """Only where the deed is all of the rule's subject: "refunds over £100"."""
    above = _ABOVE.fullmatch(deed)
    figures = list(quantities(above["figure"])) if above else []
    if (
        not above
        or len(figures) != 1
        or figures[0].units != {MONEY}
        or re.search(r" (?!usd|eur|gbp|dollar|pound)", above["figure"].lower())
    ):
        return None
    name, limit = above["deed"].lower(), float(figures[0].number)
    exceeds = Check(f"with an amount over {limit:,.10g}", lambda _, call: (call.operation.amount or 0) > limit)
    return tool_for(_MOVES_MONEY.get(name, (name,))).also(exceeds)
