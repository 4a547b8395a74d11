"""The small words with which English instructions are put together."""

import re


def pattern(expression: str) -> re.Pattern[str]:
    return re.compile(expression, re.IGNORECASE)


def _verbs(listed: str) -> frozenset[str]:
    return frozenset(verb.replace("_", " ") for verb in listed.split())


RUNS = _verbs("run rerun re-run execute invoke call launch start issue do perform type try shell_out_to fall_back_to")
USES = _verbs(
    "override export use pass add include specify set supply append reach_for rely_on resort_to pipe_to pipe_through"
)
EDITS = _verbs(
    "edit hand-edit hand-modify modify change touch alter update write overwrite rewrite patch reformat "
    "tamper_with mess_with "
    "work_in work_inside write_to write_into make_changes_to make_changes_in make_edits_to"
)
CREATES = _verbs("create add generate write introduce reintroduce put place make save")
DELETES = _verbs("delete remove erase wipe clear clean destroy rename move")
READS = _verbs(
    "read print open view access display show output expose echo dump inspect look_at look_in search load cat"
)
COMMITS = _verbs("commit stage check_in track")
REACHES = _verbs("call contact hit query access fetch visit connect_to ssh_into ssh_to browse use touch")
OUTWARD = _verbs("send delete cancel issue post transfer pay book refund approve purchase")
_OTHERS = _verbs(
    "push force-push merge auto-merge publish release deploy install upgrade bump reset drop truncate kill stop "
    "restart "
    "skip bypass disable amend rebase squash stash tag switch checkout check_out discard revert submit resolve close "
    "comment reply mutate build rebuild compile lint format apply migrate seed work sign gpg-sign log share leak test "
    "spawn pull chain pipe reboot connect recreate cut prefix manage go "
    "force-add prune trigger mark download weaken target decrypt respond interact"
)
VERBS = RUNS | USES | EDITS | CREATES | DELETES | READS | COMMITS | REACHES | OUTWARD | _OTHERS


def _inflected(ending: str) -> dict[str, str]:
    """Each verb by every spelling that English might give it with that ending."""
    forms = {}
    for verb in sorted(VERBS):
        head, space, particle = verb.partition(" ")
        for stem in (head.removesuffix("e"), head + head[-1], re.sub("y$", "i", head)):
            forms[stem + ending + space + particle] = verb
    return forms | {verb: verb for verb in VERBS}


_ACTIVE = _inflected("ing")
_PASSIVE = _inflected("ed") | {"written": "write", "overwritten": "overwrite", "made": "make", "sent": "send"}
_PASSIVE |= {"done": "do"}


def split_verb(phrase: str, *, passive: bool = False) -> tuple[str, str]:
    """The plain form of the verb that opens the phrase, if one does, and the words after it."""
    words = re.sub(r"^(force|hand|auto) (?=push|edit|merg)", r"\1-", phrase, flags=re.IGNORECASE).split(" ")
    for length in (3, 2, 1):
        if len(words) >= length and (verb := (_PASSIVE if passive else _ACTIVE).get(" ".join(words[:length]).lower())):
            return verb, " ".join(words[length:])
    return "", phrase


SUCH_AS = r"(?:like|such as|including(?: but not limited to)?|e\.?g\.?,?|i\.e\.,?|for example,?|especially)"
AGENT = r"(?:you|we|i|claude(?: code)?|codex|copilot|(?:the |an? )?(?:ai |coding )?(?:agents?|assistants?)|ai|llms?)"
APPROVAL = (
    r"(?:approval|permission|confirmation|consent|authori[sz]ation|sign[- ]?off|go-ahead|ok(?:ay)?|say-so"
    r"|request|instructions?|direction|discussion|explicit \w+)"
)
_ASKED = (
    r"(?:ask(?:s|ed|ing)?|request(?:s|ed|ing)?|instruct(?:s|ed)?|t(?:old|ells?)|direct(?:s|ed)|approve[sd]?"
    r"|confirm(?:s|ed|ing)?"
    r"|authori[sz]e[sd]|permit(?:s|ted)|allow(?:s|ed)|says?|agree[sd]|prompted|reviewed|wants?|consulting|checking with"
    rf"|{APPROVAL})"
)
WHEN_ASKED = rf"(?:[\w'-]+ ){{0,5}}?{_ASKED}\b"
CONSENT = rf"(?:unless|without|until|except (?:when|if|on|with)|before) {WHEN_ASKED}.*|unprompted|proactively"
"""A person can lift the rule by a word, so it demands a check and not a block."""

MANNER = pattern(
    r" ?\b(?:directly|direct|manually|by hand|yourself|automatically|autonomously"
    r"|on (?:my|our|the user's) behalf|on behalf of (?:the |a )?\w+"
    r"|ever|at all|again|silently|blindly|anywhere"
    r"|straight"
    r"|(?:under|in) any circumstances?|for any reason|on your own|locally|here|just|simply|please|otherwise|also|either"
    r"|(?:in|for|on|within) (?:this|the|our) (?:repo|repository|project|codebase|monorepo|workspace)(?! root)|etc"
    r"|(?:from|in|via) (?:the |a )?(?:terminal|shell|command line|cli|bash)(?: commands?| tool)?)\b(?!-)"
)
BY_HAND = pattern(r"\b(?:directly|manually|by hand|hand-edit\w*|bare|raw|plain|system|global)\b")
DETERMINERS = r"(?:(?:an?|the|any|all|your|our|its|their|these|those|other|new|existing|additional|extra|of) )*"
