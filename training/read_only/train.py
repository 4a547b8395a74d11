"""Fit the weights that say whether a tool only reads. Run: python training/read_only/train.py"""

import textwrap
from collections import Counter
from pathlib import Path

import numpy as np

from heedful.calls.parse import read_only

HERE = Path(__file__).parent
PENALTY = 0.6
FOLDS = 10


def examples():
    """Each tool with its description and without, since callers often have none."""
    lines = [line for line in (HERE / "tools.txt").read_text().splitlines() if not line.startswith("#")]
    for number, line in enumerate(lines):
        name, description = line[2:].split(" | ")
        for text, weight in ((description, 1.0), ("", 0.5)):
            margin = np.inf if read_only.plainly_changes(name) else read_only.margin(name, text)
            yield read_only.features(name, text), line[0] == "R", weight, number % FOLDS, margin


def fit(matrix, labels, weights):
    """Logistic regression with an L2 penalty, by Newton's method."""
    fitted = np.zeros(matrix.shape[1])
    for _ in range(8):
        odds = 1 / (1 + np.exp(-matrix @ fitted))
        slope = matrix.T @ (weights * (odds - labels)) + PENALTY * fitted
        curve = (matrix.T * (weights * odds * (1 - odds))) @ matrix + PENALTY * np.eye(len(fitted))
        fitted -= np.linalg.solve(curve, slope)
    return fitted


def main():
    features, *columns = zip(*examples(), strict=True)
    labels, weights, folds, margins = map(np.array, columns)
    mass = Counter()
    for found, weight in zip(features, weights, strict=True):
        mass.update(dict.fromkeys(found, weight))
    names = sorted(name for name, total in mass.items() if total >= 2)
    matrix = np.array([[name in found for name in names] for found in features], dtype=float)

    # `find_and_replace` is settled without the model, and would only teach it to doubt `find`.
    taught = weights * np.isfinite(margins)
    scores = np.zeros(len(labels))
    for fold in range(FOLDS):
        held = folds == fold
        scores[held] = matrix[held] @ fit(matrix[~held], labels[~held], taught[~held])
    for title, rows in (("described", weights == 1), ("name alone", weights < 1)):
        reads = scores[rows] > margins[rows]
        agreement, missed = np.mean(reads == labels[rows]), np.mean(reads[~labels[rows]])
        print(f"{title}, cross-validated: {agreement:.1%} agreement, {missed:.1%} of changes taken for reads")

    pairs = " ".join(f"{n}={w:.2f}" for n, w in zip(names, fit(matrix, labels, taught), strict=True) if abs(w) >= 0.05)
    Path(read_only.__file__).with_name("tool_weights.py").write_text(
        '"""Written by training/read_only/train.py. A positive weight speaks for a read."""\n\n'
        f'_PAIRS = """\n{textwrap.fill(pairs, 120, break_on_hyphens=False)}\n"""\n'
        'WEIGHTS = {name: float(weight) for name, weight in (pair.split("=") for pair in _PAIRS.split())}\n'
    )


if __name__ == "__main__":
    main()
