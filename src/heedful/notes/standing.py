"""Standing instructions: how a person wants to be answered, and what must always be kept in mind. English."""

import re
from functools import lru_cache

from heedful.core.text import sentences
from heedful.notes import talk

# Anything longer is mostly pasted, and so not the person's own words.
_LONGEST = 2_000
_QUOTED = re.compile(r"```.*?(?:```|\Z)|^>[^\n]*|\"[^\"]{25,}\"|“[^”]{25,}”", re.DOTALL | re.MULTILINE)

_SPEAKING = (
    "answer|repl(?:y|ie)|respond|writ(?:e)?|speak|talk|explain|address|call me|refer to me|give|tell me|show|use|using"
    "|keep|put|includ(?:e)?|add|end|finish|start|begin|open|lead|format|spell|say|list|quote|cite|convert|translate"
    "|skip|avoid|leave|drop|cut|spare|stick|be|make|ask|remind|suggest|recommend|offer|mention|call|assume|treat|sign"
    "|apologi[sz](?:e)?|round|number|flag|warn|correct|check|point out|summari[sz](?:e)?|break|send|bold|provide|state"
)
_LEAD_IN = r"(?:(?:please|pls|just|kindly|always|only|never|ever|do not|don['’]?t|stop|do|also|try to|remember to),? )*"
_REQUEST = re.compile(
    rf"(?:^|[,;:–—] ?| - |\b(?:and|so|but|then|please) ){_LEAD_IN}(?:{_SPEAKING})\b"
    rf"|\b(?:stop|quit) (?:{_SPEAKING})\w*ing\b|^(?:when(?:ever)?|if) you\b.*\b(?:{_SPEAKING})\b"
    r"|\b(?:(?:can|could|would|will) (?:you|u)|(?:want|need|like|ask|prefer|rather|appreciate|love)"
    r"(?: it)?(?: that| if| when)? you|you (?:should|must|are to|need to)|mind not|should (?:always|never) be)\b"
    r"|\bi(?:['’]d| would)? (?:always |only |much |really )?(?:prefer|rather|want|need|like|hate|can['’]t stand)\b"
    r"|(?:^|[,;:] )(?:please,? )?no\b|\bplease\W*$|\buser (?:prefers|wants|likes)\b",
    re.IGNORECASE,
)
_LASTING = re.compile(
    r"(?:^|[,;:] ?|\b(?:and|so|but|please|you|u|to|should|must|don['’]?t|not) )"
    rf"(?:always|never|ever) (?:{_SPEAKING})\b(?! up)"
    r"|\bshould (?:always|never) be (?:written|given|shown|spelled|spelt|in)\b"
    r"|, (?:always|ever)\W*$|\bi (?:always|never) (?:want|need|prefer)\b"
    r"|\b(?:(?:when(?:ever)?|if|(?:every|each|any) ?time) "
    r"(?:you(?! (?:can|could|have|get|don|were|had|think))|i (?:ask|send|paste|give))"
    r"|from (?:now|here) on|going forwards?|(?:in|for) future|by default|as a rule|at all times|henceforth"
    r"|(?:ground|house|one|standing|general) (?:rule|request|instruction)|(?:any|every)thing you"
    r"|(?:all|every|each|any)(?: of)?(?: y?our)? (?:answer|repl|response|message|chat|conversation)\w*"
    r"|whatever (?:i|the)|no matter (?:what|how)|regardless of|(?:keep|explain|spell|write|put) (?:every)?things?"
    r"|in general|as standard|permanently|for good|for the record|make (?:it )?a habit|remember (?:to|that i)"
    rf"|what you (?:send|write)|stop (?:{_SPEAKING})\w*ing|(?:every|each) time\W*$)(?!\w)",
    re.IGNORECASE,
)
_EVERY_ANSWER = re.compile(
    r"\b(?:(?<!never )(?<!always )(?<!need )(?<!want )(?<!the )(?:answers|replies)|responses|explanations"
    r"|emojis?|emoticons|bullet(?: point)?s"
    r"|jargon|exclamation (?:mark|point)s|em[ -]dashes|disclaimers|caveats|preambles?|pleasantries|small talk"
    r"|pep talks?|sugar-?coat\w*|swearing|metric|imperial|celsius|fahrenheit|24[ -]hour (?:clock|time)"
    r"|(?:british|american|uk|us) (?:english|spellings?)|plain (?:english|language)|being called"
    r"|(?:call|address|refer to) me(?! (?:back|at|on|when|if|later|tomorrow|an?)\b)|(?:talk|speak) (?:to me|plainly)"
    r"|(?:brief|short|blunt|direct|concise|simple|formal|casual) with me"
    r"|no (?:tables|headings|markdown|lists|fluff|waffle|lectures))\b",
    re.IGNORECASE,
)
_OF_ANSWERING = re.compile(
    r"\b(?:answer|repl(?:y|ies)|respond|responses?|explain|(?:speak|write|talk)(?: to me)? in|(?:give|tell|show) me)\b",
    re.IGNORECASE,
)
_TO_THE_ASSISTANT = re.compile(
    r"\b(?:i|me|my|your?|user|answers|replies|responses|emojis?|metric|imperial"
    r"|(?:answer|reply|respond|speak|write) (?:only |briefly |concisely )?(?:in|with|briefly|concisely))\b",
    re.IGNORECASE,
)
_THIS_ONCE = re.compile(
    r"\b(?:this (?:time|once|one)|for now|today\W*,|tonight|never mind"
    r"|(?:for|in) (?:this|the following)(?! (?:chat|conversation)))\b",
    re.IGNORECASE,
)
# A habit that the assistant is to drop. With "it" or "her" in place of the habit, it is about one task.
_FORBIDS_A_HABIT = re.compile(
    r"(?:^|[,;:] |\b(?:and|so|but|please) )(?:do not|don['’]?t|no need to) "
    r"(?:open|start|begin|end|finish|use|add|apologi[sz]e|lecture|flatter|praise|pad|hedge|call me|ask me|remind me)\b"
    r"(?! (?:it|this|that|him|her|them|the|yet)\b)",
    re.IGNORECASE,
)
_ONE_TASK = re.compile(
    r"\b(?:translate|convert|rewrite|turn|put|make|change) (?:this|these|that|it|\d)"
    r"|\b(?:a list of|some|a few|three|five|ten) (?:emoji|bullet|answer|repl|response|explanation)",
    re.IGNORECASE,
)
_KIN = "son|daughter|kids?|child|children|baby|toddler|wife|husband|partner"
_KEPT_IN_MIND = re.compile(
    rf"\b(?:i['’]?m|i am|i have|i['’]ve(?: got)?|(?:my|our) (?:{_KIN})(?: \w+)? (?:is|are|has|have)|user (?:is|has))"
    r"(?: (?!not\b|no\b|never\b)[\w-]+){0,3}? (?:allerg(?:ic|y|ies)|anaphyla\w+|intoleran(?:t|ce)|co?eliac"
    r"|diabet(?:ic|es)|epilep(?:tic|sy)|dyslexi[ac]|vegan|vegetarian|deaf|colou?r-? ?blind)\b"
    r"|\bmy (?:\w+ )?allerg(?:y|ies)\b|\bi (?:use|am in|carry|rely on) an? (?:wheelchair|screen reader|epi-?pen)"
    r"|\bbrings? me out in (?:hives|a rash)|\bi (?:keep kosher|(?:only )?eat halal)|\bmy pronouns\b"
    r"|\b(?:always (?:remember|(?:keep|bear) in mind)|never forget) that\b"
    r"|^(?:please )?always (?:remember|keep in mind)",
    re.IGNORECASE,
)
_TASTE = re.compile(
    r"\W*i (?:really |just )?(?:(?:do not|don['’]?t|never) (?:really |much |particularly )?"
    r"(?:like|enjoy|love|care for|fancy|watch|eat|drink|read|listen)|dislike|hate|can['’]?t stand|cannot stand"
    r"|(?:am|['’]m) not (?:a fan|keen|into|fond))\b(?!.*\b(?:you|your|assistant|agent|anyone|never|must)\b)",
    re.IGNORECASE,
)


# Every recall asks about the same few pinned notes.
@lru_cache(maxsize=256)
def instructions(text: str, *, is_turn: bool) -> tuple[str, ...]:
    """The sentences of a person's note that bear on every answer."""
    if len(text) > _LONGEST:
        return ()
    own = sentences(_QUOTED.sub("…", text))
    # In a transcript, the speaker is somebody else.
    if is_turn and talk.is_reported(text):
        return ()
    return tuple(one for one in own if _is_kept_in_mind(one) or _says_how_to_answer(one, is_turn))


def _is_kept_in_mind(sentence: str) -> bool:
    found = _KEPT_IN_MIND.search(sentence)
    return bool(found) and not re.search(r"\b(?:if|whether|think|wonder)\b", sentence[: found.start() if found else 0])


def _says_how_to_answer(sentence: str, is_turn: bool) -> bool:
    if _THIS_ONCE.search(sentence) or (talk.is_question(sentence) and not re.search(r"(?i)\b(?:you|u)\b", sentence)):
        return False
    lasts, names_a_style = _LASTING.search(sentence), _EVERY_ANSWER.search(sentence)
    if not is_turn:
        # A note on its own is as likely to be a rule of the workplace, which applies only where it is relevant.
        is_about_answers = names_a_style or (lasts and _OF_ANSWERING.search(sentence))
        return bool(is_about_answers and _REQUEST.search(sentence) and _TO_THE_ASSISTANT.search(sentence))
    if _FORBIDS_A_HABIT.search(sentence):
        return True
    return bool(_REQUEST.search(sentence) and (lasts or (names_a_style and not _ONE_TASK.search(sentence))))


def is_a_taste(text: str) -> bool:
    """A dislike, such as "I do not enjoy musicals", forbids nothing."""
    return all(_TASTE.match(one) for one in sentences(text))
