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
    r"(?:uses?|follows?|adheres? to|conforms? to|be (?:written )?in|write|commit with) (?:the |a )?"
    r"(?:conventional (?:commits?|messages?)|semantic (?:commit|pull request|pr))\b(?P<after>.*)"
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
_NO_TEXT = pattern(rf"(?:add|include|put|use|write) (?:an? |the )?`([^`]+)`(?: \w+)? (?:to|in) {_COMMITS}")
_NO_TRAILER = pattern(
    r"(?:add|include|append|use) (?:an? |any )?`?([a-z-]+-by)\b\S*(?: (?:tags?|trailers?|lines?))?(?: (?:to|in) .*)?"
)
_NO_TYPE = pattern(r"(?:use )?conventional[- ]commits?(?: (?:prefixes|style|format))?")


def forbidden(deed: str) -> Check | None:
    """What a message must not hold. The deed has its snippets in backticks."""
    if _NO_TYPE.fullmatch(deed):
        return Check("commits with a subject that has a type, such as `fix:`", lambda step, _: _has_a_type(step))
    if deed.lower() == "skip ci":
        return _holding("[skip ci]")
    found = _NO_TEXT.fullmatch(deed) or _NO_TRAILER.fullmatch(deed)
    return _holding(found[1]) if found else None


def bans(said: str) -> Iterator[Ban]:
    return (Ban(check, unsure=True) for check in _checks(said))


def _checks(said: str) -> Iterator[Check]:
    if found := _CONVENTIONAL.fullmatch(said):
        around = f"{found['before'] or ''} {found['after']}"
        if _OF_TITLES.search(around):
            yield Check("gives a pull request a title that has no type, such as `fix:`", _title_lacks_a_type)
        if _OF_COMMITS.search(around) or not re.search(r"\b(?:pr|pull request)s?\b", around, re.IGNORECASE):
            yield Check(
                "commits with a subject that has no type, such as `fix:`", lambda step, _: _has_no_type(_subject(step))
            )
    trailers = [found["trailer"] for shape in _NEEDS_TRAILER if (found := shape.fullmatch(said))]
    for trailer in ["Signed-off-by"] if _SIGNED_OFF.match(said) else trailers:
        yield _lacking(trailer)


def _subject(step: Step) -> str:
    messages = (value for flag, value in step.values if flag == "--message" and Effect.COMMIT in step.effects)
    return next(messages, "")


def _has_a_type(step: Step) -> bool:
    return bool(re.match(r"(?:feat|fix|chore|docs|refactor|test|perf|style|ci|build)(?:\(.*?\))?!?: ", _subject(step)))


def _title_lacks_a_type(step: Step, call: ParsedCall) -> bool:
    title = dict(step.values).get("--title", "") if step.program else call.arguments.get("title", "")
    is_titled = Effect.OPEN_PULL_REQUEST in step.effects or (step.program, *step.words[:2]) == ("gh", "pr", "edit")
    return is_titled and _has_no_type(str(title))


def _has_no_type(subject: str) -> bool:
    return bool(re.match(r"(?!Merge |Revert )[A-Za-z]", subject)) and not re.match(r"\w+(?:\(.*?\))?!?: ", subject)


def _says(text: str, step: Step, call: ParsedCall) -> bool:
    """Any number stands for any other. A message may come from a heredoc, which is no part of the step's own text."""
    said = pattern(re.sub(r"\d+", r"\\d+", re.escape(text)))
    is_signed = text.lower().startswith("signed-off-by") and "--signoff" in step.flags
    return is_signed or any(said.search(str(call.arguments[key])) for key in call.script_keys)


def _holding(text: str) -> Check:
    return Check(f"commits with `{text}`", lambda step, call: Effect.COMMIT in step.effects and _says(text, step, call))


def _lacking(trailer: str) -> Check:
    return Check(
        f"commits without `{trailer}`", lambda step, call: bool(_subject(step)) and not _says(trailer, step, call)
    )
