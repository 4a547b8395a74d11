"""Cuts a note into sentences, and those into the parts between their colons, dashes and brackets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from heedful.rules.derive.marking import MARK, MARKS, Marks
from heedful.rules.derive.wording import CONSENT, SUCH_AS, pattern

_FENCE = re.compile(r"(?:^|(?<=: )) *(`{3,}|~{3,})([\w-]*)[^\n]*\n(.*?)(?:^ *\1 *$|\Z)", re.MULTILINE | re.DOTALL)
_SHELLS = ("", "bash", "sh", "shell", "zsh", "console", "terminal", "fish", "powershell", "text")
_COMMENT = re.compile(r"(?:^|\s)#+(?: |$)")
_SENTENCE_BREAK = re.compile(
    r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\beg\.)(?<!\bvs\.)(?<=[.!?]) (?![^()]{0,200}\))|\n"
    # A line that ended in no full stop, and was unwrapped.
    rf"|(?:(?<=[a-z])|(?<={MARK})) (?=(?:Never|Do not|Don't) [a-z])"
)
_PART_BREAK = re.compile(r"( ?:(?: |$)|; | [-–→] | -- | ?— ?| => | -> | \| )")
_BRACKETS = re.compile(r" ?\(([^()]*)\)")
_EXAMPLES = pattern(rf"(?:{SUCH_AS} )?({MARKS})(?:,? (?:etc\.?|\.\.\.|…|(?:and|or) (?:so on|similar\b.*)))?")
_GIT = r"add|commit|push|pull|fetch|merge|rebase|reset|checkout|switch|restore|stash|clean|revert|tag|cherry-pick"
_SUBCOMMANDS = re.compile(rf"(?:{SUCH_AS} )?(?:(?:{_GIT})(?:,? (?:or |and )?|/)?){{2,}}(?:etc\.?)?")
_FOLDERS = pattern(r"\b(?:directories|folders)$")
_NAMES = re.compile(r"([a-z][\w-]*(?:, (?!etc\b)[a-z][\w-]*)+)(?:, etc\.?)?")
_QUALIFIES = pattern(rf"{CONSENT}|(?:except|unless|without|other than) .*")
_BAD_MARK = pattern(r"❌|🚫|⛔|✗|✘")
_BAD = pattern(
    r"❌|🚫|⛔|✗|✘|^\W*(?:bad|wrong|incorrect|forbidden|avoid|not this)\b"
    r"|\b(?:never|don'?t|do not)(?: (?:do|run|use))?(?: (?:this|these|that|it|the following))?(?: commands?)?\W*"
    r"(?:$|[-:(,.]|directly)|\bagents?\b.*\b(?:should|must) not(?: run (?:this|it))?\W*$"
)
_NO_EDITS = pattern(
    r"\b(?:never|don'?t|do not) (?:hand-|manually )?(?:edit|modify|touch)(?: directly| manually| by hand)?\W*$"
)
_ASKS = pattern(
    rf"\bask first|(?<!not )(?<!no )\b(?:requires?|needs?) (?!no )(?:\w+ )?(?:approval|confirmation)"
    rf"|\b(?:ci|humans?)[- ]only|\b(?:never|do not|don't) run (?:this )?(?:{CONSENT})"
)
_ONLY_A_MESSAGE = re.compile(r"""git commit -a?m ["'].*""")
_GOOD = pattern(r"✅|✓|✔|^\W*(?:good|correct|right|ok|do|use|instead|always|safe|allowed|preferred)\b")


@dataclass(frozen=True, slots=True)
class Part:
    text: str
    leads: bool = False
    """It ends in a colon, as a heading does once it is put before its note."""


def sentences(text: str, marks: Marks) -> Iterator[str]:
    """With snippets marked. A block of shell commands becomes sentences that say what its comments do."""
    done = 0
    for fence in [*_FENCE.finditer(text), None]:
        prose = marks.mark(text[done : fence.start() if fence else None])
        yield from (one.strip() for one in _SENTENCE_BREAK.split(re.sub(r":\s*\n", ": ", prose)) if one.strip())
        if fence:
            yield from _commands(fence[3], marks) if fence[2].lower() in _SHELLS else ()
            done = fence.end()


def _commands(block: str, marks: Marks) -> Iterator[str]:
    above = ""
    for line in block.replace("\\\n", " ").split("\n"):
        command, comment = [*_COMMENT.split(re.sub(r"^[$-] ", "", line.strip()), maxsplit=1), ""][:2]
        said = _verdict(comment)
        # An example of a bad commit message is about the message.
        command = "" if _ONLY_A_MESSAGE.fullmatch(command.strip()) else command
        if sign := re.match(r"(?:❌|🚫|✗|✅|✓)\ufe0f? *|(?:NEVER|ALWAYS|BAD|GOOD|WRONG|RIGHT): *", command):
            command, said = command[sign.end() :], _verdict(sign[0])
        if _NO_EDITS.search(comment) and (path := command.strip("│├└─|`+- ")):
            yield f"Do not edit {marks.add(path)} by hand"
        elif command.strip() and not said and _ASKS.search(comment):
            yield f"Ask before you run {marks.add(command.strip())}"
        elif command.strip():
            yield f"{said or above}{marks.add(command.strip())}"
        elif comment:
            above = said


def _verdict(comment: str) -> str:
    return "❌ " if _BAD.search(comment) else "✅ " if _GOOD.search(comment) else ""


def parts(sentence: str, marks: Marks) -> list[Part]:
    asides: list[str] = []

    def lifted(brackets: re.Match[str]) -> str:
        if examples := _EXAMPLES.fullmatch(brackets[1]):
            follows_a_snippet = re.match(MARK, sentence[brackets.start() - 1 : brackets.start()])
            return f"{',' if follows_a_snippet else ' like'} {examples[1]}"
        if _SUBCOMMANDS.fullmatch(brackets[1]) and "git" in marks.restore(sentence[: brackets.start()]).lower():
            return " like " + ", ".join(marks.add(f"git {one}") for one in re.findall(_GIT, brackets[1]))
        if (names := _NAMES.fullmatch(brackets[1])) and _FOLDERS.search(sentence, 0, brackets.start()):
            return " like " + ", ".join(marks.add(f"{one}/") for one in names[1].split(", "))
        if _QUALIFIES.fullmatch(brackets[1]):
            return f" {brackets[1]}"
        asides.append(brackets[1])
        return ""

    found = []
    for text in (_BRACKETS.sub(lifted, sentence), *asides):
        pieces = [*_PART_BREAK.split(text), ""]
        found += [Part(_tidied(part), ":" in end) for part, end in zip(pieces[::2], pieces[1::2], strict=True)]
    return [part for part in found if part.text]


def _tidied(part: str) -> str:
    """Without the decoration around it. A cross or a tick, which says something, goes first."""
    sign = "❌ " if _BAD_MARK.search(part) else "✅ " if re.search("✅|✓|✔", part) else ""
    words = re.sub(rf"^(?:(?!{MARK})[\W_]|\d+[.)] )+", "", re.sub(r"[*❌🚫⛔✗✘✅✓✔\ufe0f]", "", part))
    last = max((found.end() for found in re.finditer(rf"{MARK}|[\w%]", words)), default=0)
    return (sign + words[:last]).strip()
