"""A host's own detectors, with their output checked."""

import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Protocol

from heedful.core.actions import Action
from heedful.core.errors import HeedfulError, InputError, ModelError
from heedful.core.findings import RULE, SENSITIVE_KINDS, UNSETTLED, Finding

DetectFunction = Callable[[str], Iterable[Finding | tuple[str, int, int]]]

_LEVELS = (None, Action.WARN, Action.VERIFY_FIRST, Action.BLOCK)


class Finder(Protocol):
    """It runs in the host's process, and gets the text as it was written. Its `name`, if any, goes on its findings."""

    def find(self, text: str) -> Iterable[Finding | tuple[str, int, int]]:
        """Findings, or the kind, start and end of each exact value."""


@dataclass(frozen=True, slots=True)
class HostDetector:
    """Makes a Detector of a host's function, which may give anything or fail."""

    name: str
    function: DetectFunction
    kinds: Collection[str] = SENSITIVE_KINDS

    def find(self, text: str) -> list[Finding]:
        try:
            results = list(self.function(text))
        except HeedfulError:
            raise
        except Exception as error:
            # Its message may quote the text, and so may a traceback that shows it as the cause.
            raise self._fault(f"raised {type(error).__name__}. Call it by itself to see why") from None
        return [self._checked(result, len(text)) for result in results]

    def _checked(self, result: object, length: int) -> Finding:
        match result:
            case Finding():
                finding = result
            case (str(kind), Integral() as start, Integral() as end):
                finding = Finding(kind, int(start), int(end), is_value=True)
            case _:
                raise self._fault(f"gave a {type(result).__name__}. It must give Findings, or (kind, start, end)")
        start_and_end = (finding.start, finding.end)
        if not (all(isinstance(one, Integral) for one in start_and_end) and 0 <= finding.start < finding.end <= length):
            raise self._fault("gave a span that is empty or outside the text. Count characters, from 0")
        if finding.kind not in (*self.kinds, RULE, UNSETTLED):
            raise self._fault(
                f"gave an unknown kind. Use one of {', '.join(self.kinds)}, or add it with store.add_kind"
            )
        if finding.level not in _LEVELS:
            raise self._fault("gave an unknown level. Use warn, verify_first or block")
        return replace(
            finding,
            start=int(finding.start),
            end=int(finding.end),
            detector=f"detector:{self.name}",
            is_value=bool(finding.is_value) and finding.sensitive,
            level=Action(finding.level) if finding.level and finding.kind == RULE else None,
            restricts_telling=bool(finding.restricts_telling) and finding.kind == RULE,
        )

    def _fault(self, what: str) -> ModelError:
        return ModelError(f"The detector {self.name} {what}. The text was not accepted.")


DetectorChoice = str | Finder | DetectFunction


def choose_detectors(choices: DetectorChoice | Iterable[DetectorChoice] | None) -> tuple[HostDetector, ...]:
    """From functions, objects and names such as `presidio`; by default, from HEEDFUL_DETECTORS."""
    if choices is None:
        choices = [name.strip() for name in os.environ.get("HEEDFUL_DETECTORS", "").split(",") if name.strip()]
    several = choices if isinstance(choices, Iterable) and not isinstance(choices, str) else [choices]
    return tuple(map(_chosen, several))


def _chosen(choice: object) -> HostDetector:
    if isinstance(choice, str) and choice.partition(":")[0] == "presidio":
        from heedful.detectors.presidio import Presidio

        choice = Presidio(model=choice.partition(":")[2] or None)
    function = getattr(choice, "find", choice)
    if isinstance(choice, str | bytes | type) or not callable(function):
        raise InputError("A detector is presidio, presidio:SPACY_MODEL, a function, or an object with find(text).")
    name = getattr(choice, "name", None) or getattr(choice, "__name__", type(choice).__name__)
    return HostDetector(str(name), function)
