"""What every detector is, whether it is built in, an operator's pattern or the host's own."""

from collections.abc import Iterable
from typing import Protocol

from heedful.core.findings import Finding

BUILT_IN = "pattern"
"""The name that the built-in detectors put on their findings. Stores keep it, and `rescan --release` takes it."""


class Detector(Protocol):
    """An object or a module. It gets the text as it was written, and takes time in step with its length."""

    def find(self, text: str) -> Iterable[Finding]: ...


def value(kind: str, start: int, end: int) -> Finding:
    """A built-in detector's finding of an exact value."""
    return Finding(kind, start, end, BUILT_IN, is_value=True)
