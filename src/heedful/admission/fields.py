"""Scanning and masking labels and metadata, where a secret can sit in any key, string or number."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from heedful.admission.detection import Detection
from heedful.model.findings import Finding

Field = tuple[str, str]
"""A string, with the key that it stands under."""

# Shorter strings are tags and names, which the reader was not taught to judge.
_WORDS_OF_PROSE = 4


def fields_in(value: Any, key: str = "") -> Iterator[Field]:
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield "", name
            yield from fields_in(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from fields_in(item, key)
    elif type(value) in (str, int):
        yield key, str(value)


def scan_fields(detection: Detection, fields: Sequence[Field]) -> dict[Field, list[Finding]]:
    """The sensitive findings of each field."""
    prose = list({text for _, text in fields if len(text.split(maxsplit=_WORDS_OF_PROSE)) >= _WORDS_OF_PROSE})
    read = dict(zip(prose, detection.find(prose), strict=True))
    return {
        (key, text): [f for f in (*read.get(text, ()), *find_under_key(detection, key, text)) if f.sensitive]
        for key, text in set(fields)
    }


def find_under_key(detection: Detection, key: str, text: str) -> Iterator[Finding]:
    """Findings that may rest on the key, as in {"db_password": "..."}."""
    lead = f'{key[-60:].replace("_", " ")}="' if key else ""
    for finding in detection.find_shapes(f'{lead}{text}"' if key else text):
        start, end = max(finding.start - len(lead), 0), min(finding.end - len(lead), len(text))
        if start < end:
            yield replace(finding, start=start, end=end)


def mask_fields(value: Any, mask: Callable[[Field], str], key: str = "") -> Any:
    """A copy with each field masked. A number that is withheld becomes its handle."""
    if isinstance(value, Mapping):
        return {mask(("", name)): mask_fields(item, mask, name) for name, item in value.items()}
    if isinstance(value, list):
        return [mask_fields(item, mask, key) for item in value]
    if type(value) in (str, int) and (masked := mask((key, str(value)))) != str(value):
        return masked
    return value
