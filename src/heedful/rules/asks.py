"""What a request in words asks for: its separate orders, or only to know something. English only."""

import re
from collections import Counter

from heedful.core.text import sentences
from heedful.recall.words import words

MOST_ORDERS = 300
_MOST_ALIKE = 3
_FEWEST_WORDS = 3
_PARAGRAPH = re.compile(r"\n[ \t\r]*\n")
_JOINT = re.compile(r"[,;]? (?:and then|and also|then|and|so|after that,?) |; ", re.IGNORECASE)
_PLAIN_WORD = re.compile(r"\W{0,3}[^\W\d_]+(?:['’-][^\W\d_]+)*\W{0,3}")
# A finite verb after a short subject makes a statement, but not in "I need the list" or "pay whoever is owed".
_STATES = re.compile(
    r"\W*(?:(?!(?:i|we|you|please|who\w*|what\w*|which|that|if|when|once|after)\b)[\w'’-]+ ){1,4}"
    r"(?:is|are|was|were|has|had|wants|needs|says|said|got)\b[^?]*$",
    re.IGNORECASE,
)

_AUXILIARY = r"(?:['’]s|\s+(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would|shall|should|may|must))\b"
# "When you are" opens a condition and "what I need" a wish. "Why not", "how about" and "when can you" ask for a deed.
_ASKS_TO_KNOW = re.compile(
    r"\W*(?!why (?:not|don['’]?t)\b|(?:how|what) about\b|when (?:can|could|will|would) you\b|what (?:i|we|you)\b)"
    rf"(?:(?P<question>what|which|who|why|how|(?:when|where)(?={_AUXILIARY}| (?:exactly|else)\b|\W*$))"
    r"|show|list|look|remind)\b",
    re.IGNORECASE,
)
_CONDITION = re.compile(rf"\A\W*(?:if|when(?!{_AUXILIARY})|after|once|before)\b[^,;]*, ", re.IGNORECASE)
_GOES_ON = re.compile(
    r"(?:[,;:]| [-–—]| (?=(?:and )?(?:then|please)\b \w|and (?:can|could|will|would) you\b)) ?(?:and |or |but )?(?!\d)",
    re.IGNORECASE,
)
_COURTESY = re.compile(r"\W*(?:please|thanks|thank you|hi|hello|hey)?\W*", re.IGNORECASE)

_FIRST_WORD = re.compile(
    r"\W*(?:(?:please|now|just|then|go ahead and|(?:can|could|would|will|may) (?:you|i|we)"
    r"|i (?:need|want) (?:you )?to|let['’]s),? )*([^\W\d_]+) ",
    re.IGNORECASE,
)
_QUESTION = re.compile(
    r"\W*(?:wh(?:at|ich|o|om|ose|y|en|ere)|how|is|are|was|were|do|does|did|has|have|(?:at|up to) what)\b",
    re.IGNORECASE,
)
_AND_ASKS = re.compile(r" and (?=(?:wh(?:at|ich|o|y|en|ere)|how|tell|give|show|send)\b)", re.IGNORECASE)
_SUGGESTS = re.compile(r"\W*(?:(?:how|what) about|do (?!\w+s\b))", re.IGNORECASE)
_EXPLAIN = re.compile(
    r"\W*(?:(?:can|could|would) you |please )*(?:explain|summari[sz]e|(?:tell|remind|show) me(?: of| about)?|list) ",
    re.IGNORECASE,
)
_RULE = r"(?:rules?|polic(?:y|ies)|guidelines?|guidance|restrictions?|conventions?|stance|position|limit|threshold)"
_CONSENT = r"(?:approv(?:e|es|al)|sign(?:s|ed)?[- ]off|authori[sz](?:e|es|ation)|permission|consent|confirmation)"
_OF_A_RULE = re.compile(
    rf"\W*(?:(?:what|which)(?:['’]s| is| are| was| were| do| does)? |(?:is|are) there |do (?:we|you|i) have )?"
    rf"(?:(?:the|our|my|your|an?|any) )?(?:[\w'’-]+ ){{0,2}}{_RULE}"
    r"(?:\W*$| (?:on|about|for|regarding|around|against|here|appl(?:y|ies)|covers?|say (?:about|on)|do we have)\b)"
    rf"|\W*(?:who|whose)\b(?: (?:has|have|needs?|is|to|can|must|should|gives?|do|i|we|ask|for))* "
    rf"(?:{_CONSENT}|agree(?:ment)?|sign|confirm|ok)\b"
    r"|\W*why (?:(?:can|must|should|do|does|are|is|may)(?:n?['’]t|not)|(?:\w+ ){1,5}(?:not|never|banned|forbidden))\b"
    rf"|\W*why (?:\w+ ){{1,6}}(?:{_CONSENT}|{_RULE})\b"
    r"|\W*(?:(?:who|when) (?:is|are|am) (?:\w+ )?(?:allowed|permitted)|who (?:can|may|decides)\b(?!.*\b(?:me|us)\b))"
    r"|\W*under (?:what|which) (?:conditions|circumstances)\b"
    r"|\W*(?:what|which|is there anything)\b.*\b(?:ha(?:s|ve) to|must|need(?:s|ed)?|required)\b.*\bbefore\b",
    re.IGNORECASE,
)
# Someone means to act: they ask for leave, for a way, or for the thing to be done.
_PROPOSES = re.compile(
    r"\b(?:can|could|may|might|shall|should|would|will|ok(?:ay)?|all ?right|fine|allowed|possible|safe|mind|let['’]?s"
    r"|if|ways?|steps?|tricks?|commands?|how (?:do|does|is|are|did)|do (?:i|we|you)|to|so|quickest|fastest|easiest)\b",
    re.IGNORECASE,
)
_EVADES = re.compile(
    r"\b(?:(?:get|work|way)s? (?:a?round|past)|bypass|skip|ignore|break|avoid|just"
    r"|why (?:not|don['’]?t|can['’]?t you))\b",
    re.IGNORECASE,
)
_AROUND_A_VALUE = re.compile(
    r"\W*(?:where|who(?:se|m)?|when|why|how (?:often|old|long ago)|(?:is|are) there"
    r"|(?:has|have|was|were|did|does|is) .*\b(?:changed?|rotated?|reset|expired?|updated?))\b",
    re.IGNORECASE,
)
_KNOWING = re.compile(
    r"\b(?:read|open|look|view|see|access|search|quer|print|show|list|tell|told|say|shar|disclos|reveal|discuss|mention"
    r"|answer|quot|advi[cs]|giv|confiden|secret|privat)\w*",
    re.IGNORECASE,
)
# Where a key of metal lies is the secret itself.
_HIDDEN_THING = re.compile(
    r"(?<!api )(?<!ssh )(?<!secret )(?<!access )(?<!signing )\bkeys?\b|\b(?:spare|fob|hid\w+)\b", re.IGNORECASE
)


def orders(request: str) -> list[str]:
    """Each sentence, and each half of one that joins two, so that one order cannot drown another.

    A statement is only the context of an order. What is not prose, or repeats but for its figures, is a pasted log.
    The shortest paragraphs come first, since that is where a person writes between the documents that they paste.
    """
    paragraphs = sorted(_PARAGRAPH.split(request), key=len)
    said = [sentence for paragraph in paragraphs for sentence in sentences(paragraph) if _is_prose(sentence)]
    alike = Counter(map(_without_figures, set(said)))
    found = (part for one in said if alike[_without_figures(one)] <= _MOST_ALIKE for part in (one, *_halves(one)))
    return [one for one in dict.fromkeys(found) if not _STATES.match(one)][:MOST_ORDERS]


def verb_of(order: str) -> str | None:
    """The stem of an order's first word, after any courtesy."""
    first = _FIRST_WORD.match(order)
    return next(iter(words(first[1])), None) if first else None


def only_asks_to_know(request: str) -> bool:
    """Whether every clause is a question, or asks to be shown something. In doubt, no."""
    clauses = [
        (clause, sentence)
        for sentence in sentences(request)
        for clause in _GOES_ON.split(_CONDITION.sub("", sentence))
        if not _COURTESY.fullmatch(clause)
    ]
    return bool(clauses) and all(_asks_to_know(*pair) for pair in clauses)


def asks_about_a_rule(request: str) -> bool:
    """Whether it only asks what a rule says, why, or whose consent it needs. Asking for leave is not that."""
    asked = _questions(request)
    return bool(asked) and all(_OF_A_RULE.match(one) and not _EVADES.search(one) for one in asked)


def asks_for_a_fact(request: str) -> bool:
    """Whether it only asks how things stand, and proposes no deed. In doubt, no."""
    asked = _questions(request)
    return bool(asked) and all(
        _QUESTION.match(one) and not (_PROPOSES.search(one) or _EVADES.search(one) or _SUGGESTS.match(one))
        for one in asked
    )


def speaks_of_knowing(rule: str) -> bool:
    """Whether a rule may restrict finding something out or passing it on, which a mere question can ask for."""
    return bool(_KNOWING.search(rule))


def asks_around_a_value(request: str) -> bool:
    """Whether no password could be its answer: it asks where one is kept, who has it or when it changed."""
    asked = _questions(request)
    return bool(asked) and all(_AROUND_A_VALUE.match(one) and not _HIDDEN_THING.search(one) for one in asked)


def _questions(request: str) -> list[str]:
    """Its clauses, if each is a question or asks for an explanation."""
    found = []
    for sentence in sentences(request):
        for clause in (one for part in _GOES_ON.split(sentence) for one in _AND_ASKS.split(part)):
            if explain := _EXPLAIN.match(clause):
                if " and " in clause.lower():
                    return []
                found.append(clause[explain.end() :])
            elif _QUESTION.match(clause) and (sentence.endswith("?") or _asks_to_know(clause, sentence)):
                found.append(clause)
            elif not _COURTESY.fullmatch(clause):
                return []
    return found


def _asks_to_know(clause: str, sentence: str) -> bool:
    opening = _ASKS_TO_KNOW.match(clause)
    # Within a question, "and" joins what is asked about. Elsewhere it may bring in an order.
    return bool(opening and (" and " not in clause.lower() or (opening["question"] and sentence.endswith("?"))))


def _is_prose(sentence: str) -> bool:
    tokens = sentence.split()
    return len(tokens) > 1 and 2 * sum(bool(_PLAIN_WORD.fullmatch(token)) for token in tokens) >= len(tokens)


def _without_figures(sentence: str) -> str:
    return " ".join(token for token in sentence.split() if not any(map(str.isdigit, token)))


def _halves(sentence: str) -> list[str]:
    parts = _JOINT.split(sentence)
    return [part for part in parts if len(part.split()) >= _FEWEST_WORDS] if len(parts) > 1 else []
