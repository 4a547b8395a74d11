"""What a person has one of at a time, such as a home or an employer, and the value that a sentence gives it."""

import re

from heedful.recall.words import words

_I = r"\b(?i:i|we)(?:['’](?:m|re|ve)| am| are| have)?(?: (?:now|just|finally|recently|currently|still|actually)){0,2}"
_NAME = r"(?:(?:the|Dr|Mrs?|Ms|Miss|Prof|St)\.? )?(?P<value>[A-Z\d][\w'’-]*(?: [A-Z\d][\w'’-]*){0,3})"
_IS = r"(?: is| will be|['’]s)(?: now| actually)?"
_ONE_EACH = (
    "name|surname|address|postcode|time ?zone|birthday|doctor|GP|dentist|vet|therapist|accountant|manager|boss"
    "|supervisor|landlord|landlady|employer|bank|car|phone|laptop|gym|school|salary|rent|budget|(?:shoe|dress) size"
)
_SLOTS = {
    "home": rf"{_I} (?:(?:live|living|based|settled) in|(?:moved|relocated)(?: house| back| from \w+)? to) {_NAME}",
    "employer": rf"{_I} (?:work(?:ing)? (?:at|for)|(?:started|got|took|have) a new job (?:at|with)) {_NAME}",
    "car": rf"{_I} driv(?:e|ing) an? (?:[a-z]+ )?{_NAME}",
    "age": r"\b(?i:i)(?:['’]m| am| just turned| turned)(?: now)? (?P<value>\d\d)(?= years old| today| now|\W*$)",
    "marriage": rf"{_I}(?: got)? (?P<value>single|engaged|married|divorced|separated|widowed)\b(?! (?:in|with|to the))",
    "own": rf"\b(?i:my|our) (?:new |current )?(?P<thing>{_ONE_EACH}){_IS} (?:an? |[$£€])?{_NAME}",
    "favourite": rf"\b(?i:my) (?:new )?favou?rite (?P<thing>\w+(?: \w+)?){_IS} (?P<value>[^,.;!?]{{1,40}})",
}
_PATTERNS = {name: re.compile(pattern) for name, pattern in _SLOTS.items()}


def filled(sentence: str) -> dict[str, frozenset[str]]:
    """By slot, the words of its value."""
    found = ((name, pattern.search(sentence)) for name, pattern in _PATTERNS.items())
    return {
        f"{name} {match.groupdict().get('thing', '')}": frozenset(words(match["value"])) - {"now"}
        for name, match in found
        if match
    }


def differ(earlier: dict[str, frozenset[str]], later: dict[str, frozenset[str]]) -> bool:
    """Whether they give one slot two values. "Leeds" and "North Leeds" are one."""
    return any(not (earlier[name] <= later[name] or later[name] <= earlier[name]) for name in earlier.keys() & later)
