"""A second opinion on a note that seems sensitive or seems a rule. It costs one dot product.

The encoder learned from stores that are dense in secrets and rules. This head learned, from text in real life's
proportions that the encoder never saw, where it is then too suspicious.
"""

from typing import NamedTuple

import numpy as np

from heedful.models.minilm.encoder import Floats
from heedful.models.minilm.outputs import FIRST_RULE_STANCE, KINDS

FILE = "review.safetensors"


class Review(NamedTuple):
    """Log-odds."""

    sensitive: float
    rule: float


def features(classes: Floats, secret: Floats, gist: Floats) -> Floats:
    """A row for each field of a `Review`: the first opinion, the window's gist, and a 1. Scaled to weigh alike."""
    total, stances = np.logaddexp.reduce, classes[len(KINDS) : -1]
    sensitive = total(classes[1 : len(KINDS)]) - classes[0] + secret.max() / 2
    rule = total(stances[FIRST_RULE_STANCE:]) - total(stances[:FIRST_RULE_STANCE])
    return np.array([np.concatenate([[first / 5], 4 * gist, [1]]) for first in (sensitive, rule)], np.float32)


def review(weights: Floats, classes: Floats, secret: Floats, gist: Floats) -> Review:
    return Review(*(weights * features(classes, secret, gist)).sum(axis=1).tolist())
