"""Numbers that a checksum or a numbering plan can vouch for: cards, IBANs, national ids and private phones."""

import re
from collections.abc import Iterator

from stdnum import iban, luhn
from stdnum.br import cpf
from stdnum.cn import ric
from stdnum.es import dni, nie
from stdnum.it import codicefiscale

from heedful.core.findings import Finding
from heedful.detectors.protocol import value

_DIGIT_GROUPS = re.compile(r"(?<![\w.])\d++(?>(?:[ \xa0\u202f.\-–]\d++)*)")
_CARD_CUE = re.compile(r"\b(?:card|cc|visa|mastercard|amex|maestro|credit|debit)\b", re.IGNORECASE)
_ISSUED_CARD = re.compile(
    r"4(?:\d{12}|\d{15}|\d{18})|(?:5\d|2[2-7]|6\d|35)\d{14}|3[47]\d{13}|3[0689]\d{12}|(?:2131|1800)\d{11}"
    r"|(?:5[0678]|6[37]|06)\d{10}|(?:6\d|35)\d{17}"
)
_CARD_LAYOUTS = ((4, 4, 4, 4, 3), (4, 4, 4, 4), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3), (4, 4, 4))
_IBAN = re.compile(r"\b[A-Za-z]{2}\d\d(?=(?P<rest>(?:[ \xa0-]?[A-Za-z0-9]){11,30}))")
_NATIONAL_ID = re.compile(
    r"\b(?:\d{3}\.\d{3}\.\d{3}-\d\d|[XYZ\d]\d{7}-?[A-Z]|[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]|\d{17}[\dX])\b"
)
# A business's number is no secret, so a phone number counts only after words that make it someone's own.
_PRIVATE_PHONE = re.compile(
    r"\b(?:(?:home|personal|private|my|his|her) (?:phone|number|mobile|cell|line)|emergency[ -]contact|next of kin)\b"
    r"[^\d\n]{0,60}?(?P<value>[+(]{0,2}\d[\d ().-]{5,20}\d)",
    re.IGNORECASE,
)


def find(text: str) -> Iterator[Finding]:
    if not re.search(r"\d", text):
        return
    yield from _cards(text)
    yield from _ibans(text)
    for match in _NATIONAL_ID.finditer(text):
        if any(scheme.is_valid(match[0]) for scheme in (cpf, dni, nie, codicefiscale, ric)):
            yield value("personal", *match.span())
    for match in _PRIVATE_PHONE.finditer(text):
        if _is_phone(match["value"]):
            yield value("personal", *match.span("value"))


def _cards(text: str) -> Iterator[Finding]:
    for run in _DIGIT_GROUPS.finditer(text):
        if len(run[0]) < 12 or re.match(r"[A-Za-z_]", text[run.end() : run.end() + 1]):
            continue
        cued = bool(_CARD_CUE.search(text, max(0, run.start() - 60), run.start()))
        groups = list(re.finditer(r"\d+", run[0]))
        # A year or an expiry may stand next to the card, so try from every group.
        for first in range(len(groups)):
            lengths = tuple(len(group[0]) for group in groups[first : first + 5])
            layouts = [layout for layout in _CARD_LAYOUTS if lengths[: len(layout)] == layout]
            for count in (1,) if 12 <= lengths[0] <= 19 else map(len, layouts):
                digits = "".join(str(int(d)) for group in groups[first : first + count] for d in group[0])
                if _is_card(digits, cued=cued, alone=count == len(groups)):
                    yield value(
                        "financial",
                        run.start() + groups[first].start(),
                        run.start() + groups[first + count - 1].end(),
                    )
                    break


def _is_card(digits: str, *, cued: bool, alone: bool) -> bool:
    if cued and alone:
        return True
    return (alone or len(digits) > 12) and bool(_ISSUED_CARD.fullmatch(digits)) and luhn.is_valid(digits)


def _ibans(text: str) -> Iterator[Finding]:
    for match in _IBAN.finditer(text):
        # The words after a spaced IBAN look like more of it, so try each place where it could end.
        for word in reversed(list(re.finditer(r"[A-Za-z0-9]+", match["rest"]))):
            end = match.end() + word.end()
            if word.end() >= 11 and iban.is_valid(text[match.start() : end], check_country=False):
                yield value("financial", match.start(), end)
                break


def _is_phone(candidate: str) -> bool:
    import phonenumbers

    if re.fullmatch(r"\d{4}-\d\d-\d\d|\d\d?\.\d\d?\.\d{4}", candidate):
        return False
    # The store does not know its country; between them, these plans cover the usual lengths.
    return any(phonenumbers.is_possible_number_string(candidate, region) for region in ("US", "GB", "FR", "AU"))
