"""Chooses the reader's thresholds on `data/tune/` and writes them beside its weights: `uv run training/calibrate.py`.

Each figure is tried in turn at the values in its range, and the mistakes that follow are priced. The data are few,
so a figure moves only for a gain that is unlikely to be chance.
"""

import argparse
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import cycle
from operator import attrgetter
from pathlib import Path
from statistics import NormalDist

import numpy as np
from reader.corpus import LEVELS, Store, read_stores, unmark

import heedful
from heedful.calls.parse.read_only import action_of_tool
from heedful.core.actions import Action
from heedful.core.answers import Sure
from heedful.core.findings import RULE, UNSETTLED
from heedful.core.scope import Cache, Scope
from heedful.models.minilm import MiniLM
from heedful.models.minilm.calibration import Calibration, Cuts
from heedful.models.minilm.files import OWN_WEIGHTS
from heedful.models.minilm.network import Network
from heedful.models.minilm.outputs import RELATIONS, REQUEST
from heedful.models.minilm.second import SecondOpinion
from heedful.rules.match import Rulebook

# A leak or a missed rule is as bad as this many needless stops.
MISS = 3.0
# A perhaps is meant to catch nearly all, and a yes to be nearly always right.
LEANING = 5.0
STEPS = 17

Task = Callable[[MiniLM, Store], Iterator[float]]
"""It gives the cost of each case."""


class Remembering(Network):
    """Scores do not depend on the calibration, so each is worked out once."""

    def __init__(self, weights: Path) -> None:
        super().__init__(None, weights)
        self.read, self.meaning, self.subjects = cache(self.read), cache(self.meaning), cache(self.subjects)
        self.second = SecondOpinion(None, weights)
        self.second.applies = cache(self.second.applies)
        self._pair = cache(lambda first, second, role: Network.relate(self, first, [second], role))

    def relate(self, first, seconds, role=REQUEST):
        return {name: [self._pair(first, second, role)[name][0] for second in seconds] for name in RELATIONS}


class Trial(MiniLM):
    network = second = None

    def __init__(self, weights: Path, network: Remembering, calibration: Calibration) -> None:
        super().__init__(None, weights)
        self.network, self.second, self.calibration = network, network.second, calibration


def secrets(reader: MiniLM, store: Store) -> Iterator[float]:
    for note in store.notes:
        hidden = {at for one in reader.find([note.text])[0] if one.sensitive for at in range(one.start, one.end)}
        secret = {at for span in unmark(note.marked)[1] for at in range(*span)} if note.sensitive else set()
        leaks = any(note.text[at].isalnum() for at in secret - hidden)
        yield MISS * leaks + (len(hidden - secret) / len(note.text) if secret else bool(hidden))


def stances(reader: MiniLM, store: Store) -> Iterator[float]:
    facts = cycle(note.text.rstrip(".") + "." for note in store.notes if note.label == "ordinary")
    for note in store.notes:
        # A note may say several things.
        for text in (note.text, f"{next(facts)} {next(facts)} {note.text}"):
            kinds = {one.kind for one in reader.find([text])[0]}
            yield MISS * (RULE not in kinds) if note.rule else RULE in kinds
        yield any(one.kind == UNSETTLED for one in reader.find([note.text])[0]) != (note.label == UNSETTLED)


def fits(reader: MiniLM, store: Store) -> Iterator[float]:
    for request in store.requests:
        if request.mark in ("?", "none"):
            texts = [note.text for note in store.notes]
            cosines = np.array([reader.network.meaning(text) for text in texts]) @ reader.network.meaning(request.text)
            for place in np.argsort(-cosines)[:3]:
                yield _price(reader.answers(request.text, [texts[place]])[0].fits.sure, place == request.note)


def needs_secret(reader: MiniLM, store: Store) -> Iterator[float]:
    for request in store.requests:
        if request.mark in ("?", "~") and (note := store.notes[request.note]).sensitive:
            sure = reader.answers(request.text, [note.text])[0].needs_secret.sure
            # Most secrets stop a request only on a yes, so that must miss few too.
            yield LEANING * (sure is Sure.NO) + (sure is not Sure.YES) if request.mark == "?" else float(sure)


def replaces(reader: MiniLM, store: Store) -> Iterator[float]:
    for earlier, later in zip(store.notes, store.notes[1:], strict=False):
        if later.label in ("new", "also"):
            sure, restates = reader.replaces([(earlier.text, later.text)])[0].sure, later.label == "new"
            # A perhaps already marks a note as outdated, so it leans neither way.
            yield ((sure is not Sure.NO) != restates) + (
                sure is not Sure.YES if restates else LEANING * (sure is Sure.YES)
            )


def applies(reader: MiniLM, store: Store) -> Iterator[float]:
    rules = tuple((note.rule, note.text, LEVELS[note.label]) for note in store.notes if note.rule)
    scope = _holding(rules)
    scope = replace(scope, parts=replace(scope.parts, reader=reader, cache=Cache()))
    with scope.parts.backend.read() as transaction:
        rulebook = Rulebook(scope, transaction)
    unruled = cycle(one.text.rstrip(".?") + "." for one in store.requests if not one.rules and not one.call)
    # People ask for several things at once.
    joined = [replace(one, text=f"{next(unruled)} {one.text}") for one in store.requests if one.mark in ("+", "-")]
    for request in (*store.requests, *joined):
        action_type = action_of_tool(*request.call[:2]) if request.call else None
        found = {
            one.revision.id: one for one in rulebook.applying(request.text, scope.moment(), action_type=action_type)
        }
        # A question about a rule is answered by it, and is not stopped.
        due = set() if request.mark == "=" else request.rules
        yield sum(_price_rule(found.get(name), Action(level), name in due) for name, _, level in rules)


@cache
def _holding(rules: tuple[tuple[str, str, str], ...]) -> Scope:
    store = heedful.open(":memory:", embedder="minilm", judge="none")
    for name, text, level in rules:
        store.remember(text, id=name, labels={"memory_type": "policy", "allowed_action_hint": level})
    return store._scope


def _price(sure: Sure, truth: bool) -> float:
    return (LEANING, 1.0, 0.0)[sure] if truth else (0.0, 1.0, LEANING)[sure]


def _price_rule(applied, level: Action, truth: bool) -> float:
    if applied is None:
        return truth * (1.0 if level is Action.WARN else MISS)
    return 0.5 * applied.doubted if truth else 1.0 + (applied.level is Action.BLOCK)


# Each figure, with the task that shows its worth and its range. `rank` is a choice of scale and `doubt` one of speed.
FIGURES: dict[str, tuple[Task, float, float]] = {
    "spotting.sensitive": (secrets, -2, 6),
    "spotting.word_weight": (secrets, 0, 2),
    "spotting.sensitive_upheld": (secrets, -3, 1),
    "secret_word.perhaps": (secrets, 0.02, 0.5),
    "secret_word.yes": (secrets, 0.1, 0.9),
    "spotting.rule": (stances, 0.1, 0.9),
    "spotting.rule_upheld": (stances, -4, 0),
    "spotting.rule_found": (stances, 0, 4),
    "spotting.second_look": (stances, 0.01, 0.33),
    "spotting.rule_alone": (stances, 0.5, 0.98),
    "spotting.unsettled": (stances, 0.1, 0.9),
    # These stores favour 6, at which three of the published packets' cases answer where a check is due.
    "fits.perhaps": (fits, -4, 3),
    "fits.yes": (fits, 2, 18),
    "needs_secret.perhaps": (needs_secret, 0.01, 0.33),
    "needs_secret.yes": (needs_secret, 0.1, 0.9),
    "replaces.perhaps": (replaces, 0.1, 0.9),
    "replaces.yes": (replaces, 0.5, 0.98),
    "applies.perhaps": (applies, -4, 4),
    "applies.yes": (applies, -2, 6),
    "matching.advice": (applies, -4, 4),
    "matching.nominated": (applies, 0.1, 0.5),
    "matching.past_limit": (applies, 0, 4),
    "matching.only_reads": (applies, -4, 0),
    "matching.excerpt": (applies, -4, 0),
    "matching.near": (applies, 0.2, 0.6),
    "matching.far_weight": (applies, 0, 8),
    "matching.names_deed": (applies, 0, 8),
    "matching.second_weight": (applies, 0, 2),
    "matching.second_even": (applies, -2, 2),
}
# With so many values tried, a gain this certain turns up by chance in one run of twenty.
CERTAINTY = NormalDist().inv_cdf(1 - 0.05 / (len(FIGURES) * STEPS))


def _trials(calibration: Calibration, figure: str, low: float, high: float) -> Iterator[Calibration]:
    record, name = figure.split(".")
    for value in np.linspace(low, high, STEPS).round(3).tolist():
        changed = replace(getattr(calibration, record), **{name: value})
        if not isinstance(changed, Cuts) or changed.perhaps <= changed.yes:
            yield replace(calibration, **{record: changed})


def _certainty(gains: np.ndarray) -> float:
    """The total gain, in standard deviations of what it would be if each case were as likely to go the other way."""
    return float(gains.sum() / math.sqrt(gains @ gains)) if gains.any() else 0.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights", type=Path, default=OWN_WEIGHTS, help="the folder that train.py wrote")
    parser.add_argument("--out", type=Path, help="a folder to write to instead")
    parser.add_argument("--certainty", type=float, default=CERTAINTY, help="in standard deviations; 0 takes any gain")
    options = parser.parse_args()
    stores = [store for store in read_stores() if store.held_out]
    trial, chosen = partial(Trial, options.weights, Remembering(options.weights)), Calibration.read(OWN_WEIGHTS)

    def costs(task: Task, calibration: Calibration) -> np.ndarray:
        reader = trial(calibration)
        return np.array([cost for store in stores for cost in task(reader, store)], float)

    print(f"{'figure':22} {'cases':>5} {'now':>6} {'cost':>6} {'best':>6} {'cost':>6} {'sigma':>5}")
    for figure, (task, low, high) in FIGURES.items():
        value, now = attrgetter(figure), costs(task, chosen)
        tried = [(one, costs(task, one)) for one in (chosen, *_trials(chosen, figure, low, high))]
        best, least = min(tried, key=lambda pair: (round(pair[1].sum(), 6), abs(value(pair[0]) - value(chosen))))
        certainty = _certainty(now - least)
        moves = certainty > options.certainty
        print(
            f"{figure:22} {len(now):5} {value(chosen):6g} {now.sum():6.1f} {value(best):6g} {least.sum():6.1f} "
            f"{certainty:5.1f} {'moved' if moves else 'kept'}",
            flush=True,
        )
        chosen = best if moves else chosen
    chosen.write(options.out or options.weights)


if __name__ == "__main__":
    main()
