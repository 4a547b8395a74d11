"""The local reader: the network's scores as calibrated answers. NumPy and the weights load at the first question."""

import hashlib
import math
import os
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from heedful.core import forking
from heedful.core.answers import Answer, Bearing
from heedful.core.errors import ModelError
from heedful.core.findings import Finding
from heedful.core.search import Vectors
from heedful.models.minilm.calibration import Calibration, Cuts
from heedful.models.minilm.files import FOLDER_VARIABLE, OWN_WEIGHTS, SECOND, model_folder
from heedful.models.minilm.threads import each
from heedful.models.protocol import RuleIndex, RuleQuestion

if TYPE_CHECKING:
    from heedful.models.minilm.network import Network
    from heedful.models.minilm.second import SecondOpinion

# Part of each stored cue and reading. Change it with their layout, or with how a text is cut into windows.
_LAYOUT = b"2"


class _Weighed(NamedTuple):
    """What the small model makes of one rule."""

    odds: float
    head_start: float
    cuts: Cuts
    is_in_doubt: bool


@forking.postponed_by_methods()
class MiniLM:
    """A `Reader`."""

    embedder = "all-MiniLM-L6-v2"

    def __init__(self, model_dir: Path | None, weights: Path = OWN_WEIGHTS) -> None:
        self._model_dir, self._weights = model_dir, weights
        self._lock = threading.Lock()
        self._started: Network | None = None
        self._second: SecondOpinion | None = None

    @cached_property
    def version(self) -> str:
        return self._digest("text.onnx", "review.safetensors")

    @cached_property
    def calibration(self) -> Calibration:
        return Calibration.read(self._weights)

    @property
    def network(self) -> "Network":
        from heedful.models.minilm.network import Network

        with self._lock:
            self._started = self._started or Network(self._model_dir, self._weights)
            return self._started

    @property
    def second(self) -> "SecondOpinion":
        from heedful.models.minilm.second import SecondOpinion

        with self._lock:
            self._second = self._second or SecondOpinion(self._model_dir, self._weights)
            return self._second

    def fetch(self) -> None:
        model_folder(self._model_dir)
        # Without the second model the reader still answers, and says so when it first misses it.
        with suppress(ModelError):
            model_folder(self._model_dir, SECOND)

    def embed(self, texts: Sequence[str]) -> Vectors:
        return self.network.embed(texts)

    def find(self, texts: Sequence[str]) -> list[list[Finding]]:
        return self.network.find(texts, self.calibration)

    def answers(self, request: str, notes: Sequence[str]) -> list[Bearing]:
        tuned, odds = self.calibration, self.network.relate(request, notes)
        return [
            Bearing(Answer(tuned.fits(fit), tuned.rank * fit), self._by_chance(tuned.needs_secret, need))
            for fit, need in zip(odds["relevance"], odds["needs_secret"], strict=True)
        ]

    def replaces(self, pairs: Sequence[tuple[str, str]]) -> list[Answer]:
        return [self._by_chance(self.calibration.replaces, odds) for odds in self.network.replaces(pairs)]

    def applies(self, request: str, rules: Sequence[RuleQuestion]) -> list[Answer]:
        odds = self.network.relate(request, [rule.clause for rule in rules])["applies"]
        weighed = [self._weighed(request, rule, one) for rule, one in zip(rules, odds, strict=True)]
        doubted = [rule.clause for rule, one in zip(rules, weighed, strict=True) if one.is_in_doubt]
        seconds = iter(each(lambda clause: self.second.applies(clause, request), doubted))
        return [self._concluded(one, next(seconds) if one.is_in_doubt else None) for one in weighed]

    def cues(self, rules: Sequence[Sequence[str]]) -> list[bytes]:
        return [self._stamp + cue for cue in self.network.cues(rules)]

    def made(self, cue: bytes) -> bool:
        return cue.startswith(self._stamp)

    def index(self, cues: Sequence[bytes]) -> RuleIndex:
        return self.network.index([cue.removeprefix(self._stamp) for cue in cues], self.calibration.matching.nominated)

    def readings(self, notes: Sequence[Sequence[str]]) -> list[bytes]:
        return [packed and self._stamp + packed for packed in self.network.readings(notes)]

    def has_read(self, text: str) -> bool:
        return self.network.has_read(text)

    def resume(self, reading: bytes) -> bool:
        return self.made(reading) and self.network.resume(reading.removeprefix(self._stamp))

    def reading_ahead(self, request: str) -> AbstractContextManager[None]:
        return self.network.reading_ahead(request)

    @cached_property
    def _stamp(self) -> bytes:
        """Other weights put the same words elsewhere."""
        return _LAYOUT + self._digest("text.onnx", "changes.safetensors").encode()

    def _digest(self, *names: str) -> str:
        contents = b"".join((self._weights / name).read_bytes() for name in names)
        return hashlib.blake2b(contents, digest_size=4).hexdigest()

    def _by_chance(self, cuts: Cuts, odds: float) -> Answer:
        return Answer(cuts((1 + math.tanh(odds / 2)) / 2), self.calibration.rank * odds)

    def _weighed(self, request: str, rule: RuleQuestion, odds: float) -> _Weighed:
        tuned = self.calibration.matching
        cuts = Cuts(tuned.advice, tuned.advice) if rule.only_advises else self.calibration.applies
        head_start = tuned.past_limit * rule.past_limit + tuned.names_deed * rule.names_deed
        odds += tuned.only_reads * rule.only_reads + tuned.excerpt * rule.is_excerpt
        # Advice stops nothing, and a call is held by triggers and by its rule's form, so neither is worth the wait.
        reach = 0.0 if rule.only_advises or rule.of_call else tuned.doubt
        # The embedding can only lower the odds, so a plain no is spared it.
        if rule.memo is not None and not rule.of_call and cuts(odds + head_start + reach):
            odds += tuned.far_weight * min(float(self.network.meaning(request) @ rule.memo) - tuned.near, 0.0)
        return _Weighed(odds, head_start, cuts, abs(odds + head_start - cuts.perhaps) < reach)

    def _concluded(self, weighed: _Weighed, second: float | None) -> Answer:
        tuned, (odds, head_start, cuts, _) = self.calibration.matching, weighed
        first = cuts(odds + head_start)
        if second is not None:
            odds += tuned.second_weight * (second - tuned.second_even)
        # The second model says whether the rule applies. Where it agrees that it does, a yes stays a yes.
        sure = cuts(odds + head_start)
        return Answer(sure and max(sure, first), self.calibration.rank * odds)


_shared = cache(MiniLM)


def load(model_dir: Path | None = None) -> MiniLM:
    chosen = model_dir or os.environ.get(FOLDER_VARIABLE)
    return _shared(Path(chosen).expanduser() if chosen else None)
