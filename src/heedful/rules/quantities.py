"""The figures in a text, each with its unit: "£1.2k", "two hundred guests", or a call's "total hours: 16"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

MONEY = "money"
PERCENT = "percent"
AGE = "age"
COUNT = "count"
"""Of a call's field that says how many, but not of what."""

_ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NAMED = {name: value for value, name in enumerate([*_ONES.split(), "eighteen", "nineteen"], 1)}
_NAMED |= {name: 20 + 10 * place for place, name in enumerate(_TENS.split())}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "grand": 10**3, "k": 10**3, "lakh": 10**5, "lakhs": 10**5}
_SCALES |= {"million": 10**6, "crore": 10**7, "billion": 10**9, "bn": 10**9}
_NAME, _SCALE = "|".join(_NAMED), "|".join(_SCALES)
_DIGITS = r"\d{1,3}(?:,\d{2,3}){0,4},\d{3}(?!\d)(?:\.\d{1,4})?|\d{1,3}(?: \d{3}){1,3}\b|\d{1,15}(?:\.\d{1,4})?"

_CURRENCIES = (
    "dollar pound euro quid buck grand rupee rand peso naira shilling yen yuan franc krone kroner kronor dirham "
    "usd gbp eur cad aud nzd chf inr zar jpy cny sgd hkd mxn brl ngn kes ksh php dkk sek nok aed pln rs"
)
_PEOPLE = "people person guest attendee recipient pax headcount cover passenger participant"
# Each measure's units, by their size in its smallest.
_MEASURES: dict[str, dict[str, int]] = {
    MONEY: dict.fromkeys(_CURRENCIES.split(), 1),
    PERCENT: {"%": 1, "percent": 1, "pct": 1, "percentage": 1},
    "time": {"second": 1, "sec": 1, "minute": 60, "min": 60, "hour": 3600, "hr": 3600, "h": 3600, "day": 86_400}
    | {"night": 86_400, "week": 604_800, "fortnight": 1_209_600, "month": 2_592_000, "year": 31_536_000},
    "mass": {"mg": 1, "g": 10**3, "gram": 10**3, "kg": 10**6, "kilo": 10**6, "kilogram": 10**6, "lb": 453_592}
    | {"tonne": 10**9, "ton": 10**9, "t": 10**9},
    "volume": {"ml": 1, "l": 1000, "litre": 1000, "liter": 1000, "gallon": 3785, "gal": 3785},
    "length": {"mm": 1, "cm": 10, "m": 1000, "metre": 1000, "meter": 1000, "km": 10**6, "kilometre": 10**6}
    | {"kilometer": 10**6, "ft": 305, "foot": 305, "feet": 305, "mile": 1_609_344},
    "speed": {"kmh": 1000, "kph": 1000, "mph": 1609, "knot": 1852, "kt": 1852},
    "data": {"kb": 1, "mb": 10**3, "gb": 10**6, "tb": 10**9},
    "temperature": {"°": 1, "degree": 1, "celsius": 1, "temperature": 1, "temp": 1},
    "people": dict.fromkeys(_PEOPLE.split(), 1),
}
MEASURES = frozenset({*_MEASURES, AGE} - {"people"})
_UNITS = {unit: (measure, size) for measure, units in _MEASURES.items() for unit, size in units.items()}
_SUMS = "amount total price cost value fee sum budget spend estimate quote refund credit payment charge"
_FIELD_UNITS = dict.fromkeys(_SUMS.split(), (MONEY,)) | {"age": (AGE,), "amount": (MONEY, COUNT)}
_FIELD_UNITS |= dict.fromkeys(("quantity", "qty", "count", "size"), (COUNT,))
_NAMES_SOMETHING = {"id", "ref", "reference", "date", "time", "phone", "code", "no", "version", "week", "year", "month"}

_FIGURE = re.compile(
    rf"(?P<sign>(?:\b[A-Z]{{1,2}})?[$£€¥₹₦₱] ?|\b(?:{'|'.join(_CURRENCIES.split()[17:])})\.? ?"
    r"|(?-i:\bR ?(?=\d))|(?<![\w.,/#-])|(?<=der-|ver-))"
    rf"(?:(?P<digits>{_DIGITS})(?![:/-]?\d)(?: ?(?P<scale>{_SCALE})\b)?"
    rf"|(?P<words>(?:{_NAME}|an?(?= (?:{_SCALE})\b))\b(?:(?: and |[ -])(?:{_NAME}|{_SCALE})\b){{0,8}}))"
    r"(?=(?P<after>(?:[ -]?(?:[%°]|km/h|[a-z]{1,20}+)){0,3}))",
    re.IGNORECASE | re.ASCII,
)
_FIELD = re.compile(r"([a-z][a-z ]{0,40}): $")
_ENDS_A_PHRASE = re.compile(
    r"\b(?:a|an|the|and|at|by|for|from|in|is|are|of|on|per|to|with|needs?|requires?|must|go|goes|has|have)\b.*"
)


@dataclass(frozen=True, slots=True)
class Quantity:
    number: Decimal
    units: frozenset[str]
    """A measure, or the words that may name what is counted. Empty for a bare number."""
    start: int
    end: int


def quantities(text: str) -> Iterator[Quantity]:
    for match in _FIGURE.finditer(text):
        number, after = _number(match), match["after"].lower().replace("per cent", "percent").replace("km/h", "kmh")
        before = text[max(0, match.start() - 48) : match.start()].lower()
        field = _FIELD.search(before)
        named = field[1].split() if field else []
        if match["sign"] or match[0].lower().endswith("grand"):
            number, units = number * (10**6 if re.match(r"m\b", after) else 1), {MONEY}
        elif re.match(r"[ -](?:years?|yrs?)[ -](?:old|of)|s\b", after) or re.search(r"\baged? (?:of )?$", before):
            units = {AGE}
        elif _NAMES_SOMETHING.intersection(named[-1:]) or re.match(r"(?:st|nd|rd|th| ?[ap]m)\b", after):
            continue
        else:
            following = re.findall(r"[%°]|[a-z]+", _ENDS_A_PHRASE.sub("", re.sub(r"^ or \w+", "", after)))
            number, units = _measured(number, following, named)
        yield Quantity(number, frozenset(units), *match.span())


def singular(word: str) -> str:
    return word if len(word) < 3 else word.removesuffix("s")


def _number(match: re.Match[str]) -> Decimal:
    if match["digits"]:
        return Decimal(re.sub("[, ]", "", match["digits"])) * _SCALES.get((match["scale"] or "").lower(), 1)
    total = part = 0
    for word in re.findall(r"[a-z]+", match["words"].lower()):
        if word not in _SCALES:
            part += _NAMED.get(word, 0)
        elif _SCALES[word] < 1000:
            part = (part or 1) * _SCALES[word]
        else:
            total, part = total + (part or 1) * _SCALES[word], 0
    return Decimal(total + part)


def _measured(number: Decimal, following: list[str], field: list[str]) -> tuple[Decimal, set[str]]:
    """By the words after the number, else by the name of the field that holds it."""
    words = [singular(word) for word in following or field]
    for word in words[:2] if following else reversed(words):
        if word in _UNITS:
            measure, size = _UNITS[word]
            return number * size, {measure, *((COUNT,) if measure == "people" and not following else ())}
    if not following and words[-1:] == ["cent"]:
        return number / 100, {MONEY}
    implied = () if following else (unit for word in words for unit in _FIELD_UNITS.get(word, ()))
    return number, {*words, *implied}
