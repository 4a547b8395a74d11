"""How much a call moves."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from heedful.calls.parse.arguments import MAX_DEPTH, Leaf, embedded_json, words

_CURRENCIES = frozenset(
    words("usd eur gbp jpy cny inr cad aud nzd chf sek nok dkk pln brl mxn zar dollars dollar euros euro pounds yen")
)
_HUNDREDTHS = frozenset({"cents", "cent", "pence", "minor"})
_SCALES = {
    **dict.fromkeys(("k", "thousand", "grand"), 10**3),
    **dict.fromkeys(("m", "mn", "mm", "million"), 10**6),
    **dict.fromkeys(("b", "bn", "billion"), 10**9),
}
_UNITS = words(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = words("twenty thirty forty fifty sixty seventy eighty ninety")
_SPELLED = {word: n for n, word in enumerate(_UNITS)} | {word: 20 + 10 * n for n, word in enumerate(_TENS)}

_WRITTEN = re.compile(r"(?:[a-z]{3} ?|[a-z]{0,2}¤ ?)?\+?(\.?\d(?:[\d.,' ]*\d)?) ?([a-z]*) ?(¤|[a-z]*)")
_CERTAIN_KEYS = frozenset({"amount", "amt"})
_LIKELY_KEYS = frozenset(words("total sum price cost fee refund payment charge credit budget spend tip value"))
_PER_UNIT = frozenset(words("price cost unit each per"))
_QUANTITY = re.compile(r"(?:\w+_)?(?:quantity|qty)|(?:num_|number_of_)?(?:count|units|shares|seats|tickets|nights)")


def parse_amount(value: object) -> Decimal | None:
    """The amount in 320, "£1,250.00", "1.250,50 EUR", "2.5k" or "three hundred". None if negative or unclear."""
    if isinstance(value, str):
        return _from_text(value) if len(value) <= 100 else None
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        return None
    number = Decimal(str(value))
    return number if number.is_finite() and number >= 0 and math.isfinite(number) else None


def _from_text(text: str) -> Decimal | None:
    text = unicodedata.normalize("NFKC", text).strip().lower().replace("’", "'")
    text = "".join("¤" if unicodedata.category(character) == "Sc" else character for character in text)
    if not (written := _WRITTEN.fullmatch(text)):
        return _from_words(text)
    number = _from_digits(written[1])
    if number is None:
        return None
    for suffix in filter(None, written.groups()[1:]):
        if suffix in _SCALES:
            number *= _SCALES[suffix]
        elif suffix in _HUNDREDTHS:
            number /= 100
        elif suffix != "¤" and suffix not in _CURRENCIES:
            return None  # "5 lakh" is not 5.
    return number


def _from_digits(digits: str) -> Decimal | None:
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", digits):
        return None  # 1.250 is a thousand times more in Berlin than in Boston.
    if re.fullmatch(r"\d*\.?\d+", digits):
        return Decimal(digits)
    if re.fullmatch(r"\d{1,3}(?:[,' ]\d{2,3})*[,' ]\d{3}(?:\.\d+)?", digits):
        return Decimal(re.sub(r"[,' ]", "", digits))
    if re.fullmatch(r"\d{1,3}(?:[.' ]\d{3})+(?:,\d{1,2})?|\d+,\d{1,2}", digits):
        return Decimal(re.sub(r"[.' ]", "", digits).replace(",", "."))
    return None


def _from_words(text: str) -> Decimal | None:
    spelled = [word for word in re.split(r"\s+|(?<=[a-z])-", text) if word != "and" and word not in _CURRENCIES]
    total = group = 0
    for word in spelled:
        if word == "hundred":
            group = (group or 1) * 100
        elif word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        elif word in _SPELLED and (group % 100 == 0 or (group % 10 == 0 and _SPELLED[word] < 10)):
            group += _SPELLED[word]
        elif word != "a":
            return None
    return Decimal(total + group) if total + group or spelled == ["zero"] else None


def total_of(found: Iterable[Leaf], *, scale_by_name: bool = True) -> Decimal | None:
    """The values of one argument add up, as in a batch of payments; of several arguments the largest counts."""
    totals: dict[tuple[str, ...], Decimal] = defaultdict(Decimal)
    for leaf in found:
        if (amount := parse_amount(leaf.value)) is None:
            return None
        totals[leaf.path] += amount / 100 if scale_by_name and _HUNDREDTHS.intersection(leaf.key) else amount
    return parse_amount(max(totals.values(), default=None))


def with_quantities(amount: Decimal, arguments: Mapping[str, Any]) -> Decimal | None:
    """The amount, or the sum of each price times its quantity if that is more. None if a quantity is unclear."""
    extended = _extended(arguments, (), Decimal(1))
    return None if extended is None else parse_amount(max(amount, extended))


def _extended(value: object, path: tuple[str, ...], quantity: Decimal | None) -> Decimal | None:
    parts: list[Decimal | None] = []
    if isinstance(value, Mapping):
        for key, item in value.items():
            if quantity is not None and item is not None and _QUANTITY.fullmatch(Leaf((key,), None).name):
                count = parse_amount(item)
                quantity = None if count is None else quantity * max(count, Decimal(1))
        prices = [_extended(item, (*path, key), quantity) for key, item in value.items()]
        parts = [None] if None in prices else [max(filter(None, prices), default=Decimal(0))]
    elif isinstance(value, list):
        parts = [_extended(item, path, quantity) for item in value]
    elif isinstance(value, str | int | float):
        leaf = Leaf(path, value)
        if _PER_UNIT.intersection(leaf.key) and not {"total", "subtotal"} & set(leaf.key) and holds_amount(leaf):
            price = total_of([leaf])
            parts = [None if price is None or quantity is None else price * quantity]
        elif isinstance(value, str) and len(path) < MAX_DEPTH and (inner := embedded_json(value)):
            parts = [_extended(inner, path, quantity)]
    return None if None in parts else sum(filter(None, parts), Decimal(0))


def holds_amount(leaf: Leaf) -> bool:
    """Whether an undeclared argument is the call's amount."""
    if leaf.blank:
        return False
    key = [word for word in leaf.key if word not in _CURRENCIES and word not in _HUNDREDTHS and word != "in"]
    if key in (["value"], ["units"]) and leaf.parents and _CERTAIN_KEYS.intersection(leaf.parents[-1]):
        return True
    if key and key[-1] in _CERTAIN_KEYS:
        return True
    if isinstance(leaf.value, bool) or not re.search(r"\d|^(nan|inf)", str(leaf.value)[:100], re.IGNORECASE):
        return False
    if _CURRENCIES.intersection(leaf.key) or _HUNDREDTHS.intersection(leaf.key) or "amount" in key[:1]:
        return True
    text = str(leaf.value)
    is_money = len(text) <= 100 and any(unicodedata.category(character) == "Sc" for character in text)
    readable = parse_amount(text.lstrip("-")) is not None
    # A bare `value` is as often a setting as a sum.
    return readable and (is_money or (bool(key) and key[-1] in _LIKELY_KEYS and key != ["value"]))
