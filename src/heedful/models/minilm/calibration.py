"""Where scores turn into answers. The figures lie beside the weights, and training/calibrate.py chooses them."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from heedful.core.answers import Sure

FILE = "calibration.json"


@dataclass(frozen=True, slots=True)
class Cuts:
    """The least score for each answer."""

    perhaps: float
    yes: float

    def __call__(self, score: float) -> Sure:
        return Sure.YES if score >= self.yes else Sure.PERHAPS if score >= self.perhaps else Sure.NO


@dataclass(frozen=True, slots=True)
class Spotting:
    sensitive: float
    """The least log-odds of a sensitive text, with its most secret word's added."""
    word_weight: float
    """How much that word counts. A text that seems sensitive, though none of its words does, is often just unusual."""
    rule: float
    unsettled: float
    """These two are the least probabilities."""
    second_look: float
    """The least probability of a rule at which each sentence is read alone, since facts around a rule can drown it."""
    rule_alone: float
    """The least probability that such a sentence demands a check."""
    sensitive_upheld: float
    rule_upheld: float
    """These two are the least log-odds from the review, below which the first opinion is dropped."""
    rule_found: float
    """The least at which the review makes a rule of what fell short of `rule`."""


@dataclass(frozen=True, slots=True)
class Matching:
    """How the log-odds that a rule applies are corrected."""

    nominated: float
    """The least cosine between the subjects of a rule and a request, for the network to be asked at all."""
    advice: float
    """The least log-odds for a rule that only advises."""
    past_limit: float
    """Added once a figure is known to be passed, since the network doubts any rule with a figure in it."""
    only_reads: float
    """Added for a call that changes nothing, which seldom does what a rule restricts."""
    excerpt: float
    """Added for a part of a request or of a rule. Each part is another chance to be wrong, and lacks its context."""
    near: float
    far_weight: float
    """The published embedding knows subjects never trained on: a cosine short of `near` costs this."""
    names_deed: float
    """Added where a rule demands consent for the very verb of an order."""
    doubt: float
    """The second model is asked where the log-odds are within this of a perhaps."""
    second_weight: float
    second_even: float
    """Its log-odds count this much, from the point at which they leave the first opinion as it was."""


@dataclass(frozen=True, slots=True)
class Calibration:
    spotting: Spotting
    secret_word: Cuts
    """A probability."""
    fits: Cuts
    """Log-odds."""
    needs_secret: Cuts
    """A probability."""
    replaces: Cuts
    """A probability."""
    applies: Cuts
    """Log-odds."""
    matching: Matching
    rank: float
    """What one of log-odds is worth in a rank."""

    @classmethod
    def read(cls, folder: Path) -> "Calibration":
        stored = json.loads((folder / FILE).read_text(encoding="utf-8"))
        return cls(
            spotting=Spotting(**stored.pop("spotting")),
            matching=Matching(**stored.pop("matching")),
            rank=stored.pop("rank"),
            **{name: Cuts(**cuts) for name, cuts in stored.items()},
        )

    def write(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps(asdict(self), indent=2) + "\n", encoding="utf-8")
