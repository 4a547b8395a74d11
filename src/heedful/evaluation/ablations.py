"""heedful with one part taken out, to show what that part earns."""

from collections.abc import Sequence
from dataclasses import replace

from heedful.core.findings import RULE, Finding
from heedful.core.teaching import Teaching
from heedful.detectors.detection import Detection, Detectors
from heedful.evaluation.questions import Memory
from heedful.evaluation.subject import Heedful
from heedful.store import Store


class _Blind(Detection):
    def find(self, texts: Sequence[str], turns_before: Sequence[str] = ()) -> list[tuple[Finding, ...]]:
        return [()] * len(texts)


class _NoDetectors(Detectors):
    def taught(self, teaching: Teaching) -> Detection:
        return _Blind(self.reader, ())


class NoWriteGate(Heedful):
    """Nothing is detected in what is written: nothing is masked, and only labels make a rule."""

    def _write(self, store: Store, memories: tuple[Memory, ...]) -> None:
        scope = store._scope
        blind = replace(scope.parts, detectors=_NoDetectors(scope.parts.reader))
        super()._write(Store(replace(scope, parts=blind)), memories)


class NoAuthorityLane(Heedful):
    """Every rule is a plain note, whose labels count only if it ranks among the best evidence."""

    def _write(self, store: Store, memories: tuple[Memory, ...]) -> None:
        super()._write(store, memories)
        for rule in list(store.list(kind=RULE)):
            store.relabel(rule.id, clear=RULE)
