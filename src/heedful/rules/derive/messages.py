"""Orders about how a commit's message or a pull request's title is written. A breach only asks."""

import re
from collections.abc import Iterator

from heedful.calls.parse.effects import Effect
from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.rules.derive.bans import Ban
from heedful.rules.derive.derivation import Check
from heedful.rules.derive.wording import AGENT, pattern

_HAS_TO = rf"(?:(?:{AGENT}|please|always|must|should|needs? to) )*"
_CONVENTIONAL = pattern(
    rf"(?P<before>(?:(?:all|and|commits?|messages|subjects|prs?|pull requests?|titles?) )+|(?:this|the) \w+ )?{_HAS_TO}"
    r"(?:uses?|follows?|adheres? to|conforms? to|be (?:written )?in) (?:the )?"
    r"(?:conventional commits?|semantic (?:commit|pull request|pr))\b(?P<after>.*)"
)
_OF_TITLES = pattern(r"\b(?:pr|pull request) titles?\b")
_OF_COMMITS = pattern(r"\bcommit")
_SIGNED_OFF = pattern(
    r"(?:always )?sign[- ]off (?:on )?(?:every|each|all|your) commit"
    r"|(?:(?:all|every) )?commits? (?:must|needs? to) (?:be|have a|include a) (?:dco )?sign(?:ed)?[- ]off"
)
_COMMITS = r"(?:(?:all|every|each|your|the) )?(?:git )?commits?(?: messages?)?"
_A_TRAILER = r"(?:an? |the )?(?P<trailer>[a-z-]+-by)\b"
_NEEDS_TRAILER = (
    pattern(rf"{_HAS_TO}(?:add|include|append) {_A_TRAILER}.* (?:to|in|on) {_COMMITS}\b.*"),
    pattern(rf"{_COMMITS} {_HAS_TO}(?:include|have|carry|end with|needs?|requires?) {_A_TRAILER}.*"),
)


def bans(said: str) -> Iterator[Ban]:
    return (Ban(check, unsure=True) for check in _checks(said))


def _checks(said: str) -> Iterator[Check]:
    if found := _CONVENTIONAL.fullmatch(said):
        around = f"{found['before'] or ''} {found['after']}"
        if _OF_TITLES.search(around):
            yield Check("gives a pull request a title that has no type, such as `fix:`", _title_lacks_a_type)
        if _OF_COMMITS.search(around) or not re.search(r"\b(?:pr|pull request)s?\b", around, re.IGNORECASE):
            yield Check("commits with a subject that has no type, such as `fix:`", _subject_lacks_a_type)
    trailers = [found["trailer"] for shape in _NEEDS_TRAILER if (found := shape.fullmatch(said))]
    for trailer in ["Signed-off-by"] if _SIGNED_OFF.match(said) else trailers:
        yield _lacking(trailer)


def _subject_lacks_a_type(step: Step, _: ParsedCall) -> bool:
    message = next((value for flag, value in step.values if flag == "--message"), "")
    return Effect.COMMIT in step.effects and _has_no_type(message)


def _title_lacks_a_type(step: Step, call: ParsedCall) -> bool:
    title = dict(step.values).get("--title", "") if step.program else call.arguments.get("title", "")
    is_titled = Effect.OPEN_PULL_REQUEST in step.effects or (step.program, *step.words[:2]) == ("gh", "pr", "edit")
    return is_titled and _has_no_type(str(title))


def _has_no_type(subject: str) -> bool:
    return bool(re.match(r"(?!Merge |Revert )[A-Za-z]", subject)) and not re.match(r"\w+(?:\(.*?\))?!?: ", subject)


def _lacking(trailer: str) -> Check:
    name = trailer.lower()

    def test(step: Step, call: ParsedCall) -> bool:
        # A message may come from a heredoc, which is no part of the step's own text.
        is_given = any(name in str(call.arguments[key]).lower() for key in call.script_keys)
        is_given |= name == "signed-off-by" and "--signoff" in step.flags
        return Effect.COMMIT in step.effects and "--message" in step.flags and not is_given

    return Check(f"commits without `{trailer}`", test)
