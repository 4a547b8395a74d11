"""Finding what is sensitive in labels and metadata, where a string's key says much about it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from heedful.core.findings import Finding
from heedful.detectors.detection import Detection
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
    lead = f'{key[-60:].replace("_", " ")}="' if key else ""
    for finding in detection.find_shapes(f'{lead}{text}"' if key else text):
        start, end = max(finding.start - len(lead), 0), min(finding.end - len(lead), len(text))
        if start < end:
            yield replace(finding, start=start, end=end)
