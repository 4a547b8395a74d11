"""What a request in words asks for: its separate orders, and whether it only asks to know. English only."""

import re
from collections import Counter

from heedful.core.text import sentences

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


def only_asks_to_know(request: str) -> bool:
    """Whether every clause is a question, or asks to be shown something. In doubt, no."""
    clauses = [
        (clause, sentence)
        for sentence in sentences(request)
        for clause in _GOES_ON.split(_CONDITION.sub("", sentence))
        if not _COURTESY.fullmatch(clause)
    ]
    return bool(clauses) and all(_asks_to_know(*pair) for pair in clauses)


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
