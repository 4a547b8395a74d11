"""What a turn of a conversation does: it states something, asks something or only keeps the talk going. English."""

import re

from heedful.core.text import sentences
from heedful.notes.cues import tells_of_change
from heedful.recall.words import words

_SPEAKER = re.compile(r"\s*([A-Z][\w'’.-]*(?: [A-Z][\w'’.-]*){0,2}): ")
_NOT_NAMES = frozenset(
    """User Human Me Operator Note Important Also Rule Rules Policy Request Reminder Remember First Warning Instruction
    Instructions Update Preference Caution Please""".split()  # noqa: SIM905
)
_WORD = re.compile(r"[^\W_]+(?:['’][a-z]+)?")
_FIRST_PERSON = re.compile(r"\b(?:i|im|ive|me|my|we|our)\b(?!\.e)", re.IGNORECASE)
_FEW_SENTENCES, _MOST_SENTENCES = 8, 24
_LONGEST_FILLER = 160
_REPLIES = "yes yeah yep yup aye no nope nah maybe"
_COURTESIES = """
    ok okay k kk alright right righto sure fine good great nice cool lovely perfect brilliant excellent wonderful
    awesome amazing fantastic grand super sweet neat splendid legend wow oh ah aha ha haha hahaha lol hm hmm um uh mm
    phew thanks thank thx ty ta cheers appreciate appreciated welcome pleasure problem worries sorry please
    congrats congratulations
    hi hello hey hiya yo bye goodbye cya later morning afternoon evening night care luck enjoy talk see soon
    got gotcha understood noted sounds makes sense helps helpful help helped happy glad anytime course certainly
    absolutely definitely exactly indeed totally agreed true fair enough done try idea plan call point shout
    will do can hope let know need else anything further questions feel free ask assist
"""
_GLUE = """
    a an the and but so very much lot lots really just all that that's this it it's is was be i i'm i'll you you're
    your me my to for of if with have any there here how what again too then well now take give go today day more
"""
_SIGNS_OF_FILLER = frozenset(f"{_REPLIES} {_COURTESIES}".split())
_FILLER_WORDS = _SIGNS_OF_FILLER | frozenset(_GLUE.split())
_ASKS = re.compile(
    r"(?:(?:and|so|also|ok|but)\W+)?(?:(?:how|what|when|where|why|who|which)(?:'s|s| \w+)? "
    r"(?:do|does|did|is|are|can|could|should|would|will|to)|(?:can|could|should|would|will|do|does|is|are) "
    r"(?:i|you|we|it|there|that|this))\b",
    re.IGNORECASE,
)


def speaker(text: str) -> str | None:
    """The name that a line of a transcript starts with."""
    return match[1] if (match := _SPEAKER.match(text)) else None


def is_reported(text: str) -> bool:
    """Whether it is a line of a transcript, and so was said by somebody else, to somebody else."""
    name = speaker(text)
    return name is not None and name.istitle() and name.split()[-1] not in _NOT_NAMES


def spoken(text: str) -> str:
    return text[match.end() :] if (match := _SPEAKER.match(text)) else text


def _words(text: str) -> list[str]:
    return _WORD.findall(spoken(text).lower().replace("’", "'"))


def is_filler(text: str) -> bool:
    """Whether it is made of nothing but greetings, thanks, a yes or no and the like."""
    if len(text) > _LONGEST_FILLER:
        return False
    said = _words(text)
    return _FILLER_WORDS.issuperset(said) and (not said or not _SIGNS_OF_FILLER.isdisjoint(said))


def says_yes_or_no(text: str) -> bool:
    """Such filler is an answer, if a question came before it."""
    return not frozenset(f"{_REPLIES} sure absolutely definitely".split()).isdisjoint(_words(text)[:2])


def is_question(sentence: str) -> bool:
    return sentence.rstrip("\"')”’! ").endswith(("?", "？")) or bool(_ASKS.match(spoken(sentence)))


def asks(text: str) -> bool:
    return any(map(is_question, sentences(text)))


def only_asks(text: str) -> bool:
    return asks(text) and not any(map(is_statement, sentences(text)))


def is_statement(sentence: str) -> bool:
    """In "Our wedding is in May, what should I book?" the question does not undo what comes before it."""
    if is_filler(sentence) or not (words(sentence) and (is_personal(sentence) or len(sentence.split()) > 2)):
        return False
    return not is_question(sentence) or ("," in sentence and not _ASKS.match(spoken(sentence)))


def is_personal(text: str) -> bool:
    """Whether its speaker speaks of themselves."""
    return bool(_FIRST_PERSON.search(text))


def told_apart(text: str) -> dict[int, str]:
    """By their numbers, the sentences that get a vector of their own, since people say many things in one breath.

    The vectors are stored in this order. A note whose count no longer fits is taken as a whole.
    """
    if not is_personal(text) or len(parts := sentences(text)) < 2:
        return {}
    wanted = [
        (number, spoken(one))
        for number, one in enumerate(parts)
        if len(words(spoken(one))) > 1 and not is_filler(one)
        if len(parts) <= _FEW_SENTENCES or is_personal(one) or tells_of_change(one)
    ]
    return dict(wanted[:_MOST_SENTENCES])
