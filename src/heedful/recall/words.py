"""Text as index terms. A query goes the same way, so it is never read as search syntax.

The terms are stored, so a change here is a change of the store's format.
"""

import re
import threading
import unicodedata
import zlib
from functools import lru_cache

import Stemmer

from heedful.core.search import Terms

# Scripts written without spaces (Thai, Lao, Myanmar, Khmer, kana, Han), and Hangul, which joins its particles on.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_WORD = re.compile(rf"(?P<unspaced>[{_UNSPACED}]+)|[^\W_{_UNSPACED}]+(?:\+\+|#(?!\w))?")
_CONTRACTION = re.compile(r"(?<=\w)['’](?:s|t|d|m|re|ve|ll)\b")
_STOP_WORDS = frozenset(
    """a about am an and any are aren as at be been being but by can could did didn do does doesn don for from had has
    have he her here him his how i if in into is isn it its just me my no nor not of on or our please she should so
    some than that the their them then there these they this those to too us very was wasn we were what when where
    which while who whom whose why will with would you your""".split()  # noqa: SIM905
)
_UNDECOMPOSED = {"ø": "o", "đ": "d", "ł": "l", "æ": "ae", "œ": "oe", "ı": "i", "ð": "d", "þ": "th"}

_stemmer = Stemmer.Stemmer("english", 0)
_stemming = threading.Lock()


def fold(text: str) -> str:
    """Without case, accents or invisible characters."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text).casefold()
    kept = (_UNDECOMPOSED.get(c, c) for c in letters if unicodedata.category(c) not in ("Mn", "Mc", "Me", "Cf"))
    return unicodedata.normalize("NFC", "".join(kept))


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    with _stemming:
        return str(_stemmer.stemWord(word))


def words(text: str, *, keep_stop_words: bool = False) -> list[str]:
    found: list[str] = []
    for match in _WORD.finditer(_CONTRACTION.sub("", fold(text))):
        if run := match["unspaced"]:
            found += [run[start : start + size] for start in range(len(run)) for size in (1, 2)][:-1]
        elif keep_stop_words or match[0] not in _STOP_WORDS:
            found.append(_stem(match[0][:64]))
    return found


def terms(text: str) -> Terms:
    import numpy as np

    return np.array([zlib.crc32(word.encode()) for word in words(text)], np.uint32)


def is_in_latin_letters(text: str) -> bool:
    """Whether most of its letters are. The local models read no other script."""
    letters = [] if text.isascii() else [letter for letter in fold(text) if letter.isalpha()]
    return 2 * sum(map(str.isascii, letters)) >= len(letters)
