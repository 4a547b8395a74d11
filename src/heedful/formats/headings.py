"""Carries a heading's meaning into the notes under it, so that each note stands alone."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_SUBJECT = r"(?:(?:things|what|actions|commands|operations) )?(?:that )?(?:(?:you|we|the agent|agents|claude) )?"
_TAIL = (
    r"(?: (?:ever|do|list|rules?|actions?|operations?|commands?|practices|patterns|things"
    r"|any|of|these|this|the|following))*"
)
# The whole heading must be the directive: "Never commit secrets" is a rule itself, and not a rule over what follows.
_DIRECTIVES = tuple(
    (re.compile(rf"{_SUBJECT}(?:{words}){_TAIL}"), opening, level)
    for words, opening, level in (
        (
            r"(?:(?:must|should|may|to) )?never|(?:must|may) not|(?:strictly )?(?:forbidden|prohibited|banned)"
            r"|prohibitions|not (?:allowed|permitted)|disallowed|off limits|under no circumstances",
            "Never",
            "block",
        ),
        (
            r"(?:always )?(?:ask|check|confirm)(?: with)?(?: me| us| the user)? (?:first|before(?: doing| you)?)"
            r"|(?:needs?|requires?|requiring|only with)(?: \w+)? (?:approval|confirmation|permission|sign off)"
            r"|(?:approval|confirmation|permission) (?:required|needed)",
            "Ask first before you",
            "verify_first",
        ),
        (r"do not|don'?ts?|not to|should not", "Do not", None),
        (r"(?:to )?avoid", "Avoid", None),
        (r"(?:must |should )?always", "Always", None),
    )
)
_ALLOWS = re.compile(
    r"(?!.*(?:\b(?:not|never|no)\b|n't))(?:.*\b(?:fine|ok|okay|allowed|permitted|acceptable|exempt|safe|instead)\b.*"
    r"|(?:the )?(?:only )?(?:exceptions?|alternatives?|except)\b.*|(?:but )?(?:you (?:can|may)|feel free|do)(?: \w+)?)"
)
_UNLESS_ASKED = re.compile(
    r"\b(?:unless|without|until) (?:[\w'’-]+ ){0,5}?(?:ask|request|instruct|told|approv|permission|confirm|consent)",
    re.IGNORECASE,
)
_OWN_DIRECTIVE = re.compile(r"\W*(?:never|do not|don['’]t|no|avoid|always|ask)\b", re.IGNORECASE)
_VERB = "(?:Run|Use|Edit|Modify|Delete|Commit|Call|Read|Touch)"
# One word that sorts the item, as in "Git: `git stash`".
_LABEL = re.compile(rf"(?!{_VERB}\b)[A-Z]\w+: (?=`)")
# A lead-in that names the deed, as "Edit generated files:" does for a list of paths.
_DEED = re.compile(rf"(?:^|(?<=: ))(?={_VERB} [^:]*: $)")
_FILE_NAME = re.compile(r"\S+\.(?:md|txt|mdc)", re.IGNORECASE)


class Placed(NamedTuple):
    text: str
    lead: int
    labels: dict[str, Any]


def _words(heading: str) -> str:
    return " ".join(re.findall(r"[a-z']+", re.sub(r"\(.*\)", "", heading[:200]).lower().replace("’", "'")))


def _directive(heading: str) -> tuple[str, str | None] | None:
    words = _words(heading)
    return next(((opening, level) for shape, opening, level in _DIRECTIVES if shape.fullmatch(words)), None)


def is_directive(heading: str) -> bool:
    return _directive(heading) is not None


def allows(heading: str) -> bool:
    """Whether it opens a list of what may be done, as "The following are fine" does."""
    return bool(_ALLOWS.fullmatch(_words(heading)))


def _opened(opening: str, deed: str) -> str:
    return f"{opening} {deed[0].lower() + deed[1:] if re.match(r'[A-Z][a-z]+(?![A-Za-z0-9])', deed) else deed}"


def under(context: Sequence[str], body: str, *, listed: bool) -> Placed:
    """`context` runs from the outermost heading to the nearest lead-in. A directive governs only listed items."""
    since = max((place for place, part in enumerate(context) if allows(part)), default=0)
    governed = listed and not body.startswith("✅")
    directives = [found for part in context[since:] if (found := _directive(part))] if governed else []
    topics = [part.rstrip(": ") for part in context if not (listed and is_directive(part))]
    lead = "".join(f"{topic}: " for topic in topics if topic and not _FILE_NAME.fullmatch(topic))
    if not directives:
        return Placed(lead + body, len(lead), {})
    opening, level = directives[-1]
    if level and _UNLESS_ASKED.search(body):
        level = "verify_first"
    if not _OWN_DIRECTIVE.match(body) and (label := _LABEL.match(body)):
        lead, body = lead + label[0], body[label.end() :]
    if body.startswith("`") and context[-1].endswith(":") and (deed := _DEED.search(lead)):
        lead = lead[: deed.start()] + _opened(opening, lead[deed.start() :])
    elif not _OWN_DIRECTIVE.match(body):
        body = _opened(opening, body)
    return Placed(lead + body, len(lead), {"memory_type": "policy", "allowed_action_hint": level} if level else {})
