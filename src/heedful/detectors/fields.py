"""Finding what is sensitive in labels and metadata, where a string's key says much about it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from heedful.core.findings import Finding
from heedful.detectors import assignments, names
from heedful.detectors.detection import OF_CREDENTIALS, Detection, find_shapes
from heedful.detectors.names import Holds
from heedful.detectors.protocol import value
from heedful.secrets.mask import Field

# Shorter strings are tags and names, which the reader was not taught to judge.
_WORDS_OF_PROSE = 4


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
    # Most fields named as keys or signatures hold ids, which callers filter by.
    named = key[-80:]
    if assignments in detection.detectors and names.holds(named) is not Holds.KEY and names.is_secret(named, text):
        yield value("credential", 0, len(text))
    yield from detection.find_shapes(text) if not key else _with_key(detection, key, text)


def _with_key(detection: Detection, key: str, text: str) -> Iterator[Finding]:
    """The key can be the cue of a passport's number, or part of what an operator's pattern matches."""
    yield from find_shapes(text, [one for one in detection.detectors if one in OF_CREDENTIALS])
    lead = f'{key[-60:].replace("_", " ")}="'
    for finding in find_shapes(f'{lead}{text}"', [one for one in detection.detectors if one not in OF_CREDENTIALS]):
        start, end = max(finding.start - len(lead), 0), min(finding.end - len(lead), len(text))
        if start < end:
            yield replace(finding, start=start, end=end)
