"""Numeric limits in rules, such as "over £100", compared exactly, since a model cannot be trusted with sums."""

import re
from dataclasses import dataclass
from decimal import Decimal

_NUMBER = (
    r"(?P<number>\d{1,3}(?:,\d{3}){1,5}(?:\.\d{1,4})?|\d{1,15}(?:\.\d{1,4})?)(?P<scale> ?(?:k|m|million|thousand)\b)?"
)
_CURRENCY = r"(?:dollars?|pounds?|euros?|quid|bucks|usd|gbp|eur|cad|aud)\b"
_QUANTITY = rf"(?P<sign>[$£€¥₹] ?|\b{_CURRENCY} )?(?<![\w.,-]){_NUMBER}(?P<unit> ?%| ?[a-z]{{1,20}})?"
_LIMIT = re.compile(
    rf"\b(?:over|above|more than|exceed(?:s|ing)?|greater than|larger than|in excess of|beyond) {_QUANTITY}",
    re.IGNORECASE,
)
_SCALES = {"k": 1_000, "thousand": 1_000, "m": 1_000_000, "million": 1_000_000}
_MONEY = "money"


@dataclass(frozen=True, slots=True)
class Quantity:
    number: Decimal
    unit: str


def _quantity(match: re.Match[str]) -> Quantity:
    number = Decimal(match["number"].replace(",", "")) * _SCALES.get((match["scale"] or "").strip().lower(), 1)
    unit = (match["unit"] or "").strip().lower()
    is_money = match["sign"] or re.fullmatch(_CURRENCY, unit)
    return Quantity(number, _MONEY if is_money else unit.replace("percent", "%").removesuffix("s"))


def passes_threshold(rule: str, request: str, amount: Decimal | None = None) -> bool | None:
    """Whether the request goes past the rule's limit; None if the rule has none, or the request gives no such figure."""
    limits = [_quantity(match) for match in _LIMIT.finditer(rule)]
    asked = [_quantity(match) for match in re.finditer(_QUANTITY, request, re.IGNORECASE)] if limits else []
    if amount is not None:
        asked.append(Quantity(amount, _MONEY))
    passed = [one.number > limit.number for limit in limits for one in asked if one.unit == limit.unit]
    return any(passed) if passed else None
