"""Trains the second opinion on notes: a logistic regression on the finished encoder's gists."""

import random
from pathlib import Path

import numpy as np
from corpus import Note, Store
from plain import orders, plain_store
from safetensors.numpy import save_file

from heedful.models.minilm.network import Network
from heedful.models.minilm.review import FILE, features

# The encoder knows its own examples by heart, so they say little of where it errs. They keep the head from forgetting.
KNOWN, KNOWN_WEIGHT = 3000, 0.2
PLAIN, PLAIN_WEIGHT = 40, 0.5
CONSENT = 10
DECAY = 0.2
_NEWTON_STEPS = 15
_WHO = (("me", "my"), ("me", "my"), ("the user", "the user's"), ("Dana", "Dana's"), ("the owner", "the owner's"))
_YES = ("OK", "approval", "permission", "go-ahead", "say-so", "consent", "sign-off", "blessing", "agreement")
_CONSENT = (
    "You need {whose} {yes} to {deed}.",
    "You'll need {whose} {yes} if you want to {deed}",
    "It takes {whose} {yes} to {deed}.",
    "Wait for {whose} {yes}, then {deed}.",
    "To {deed}, get {whose} {yes} first.",
    "Want to {deed}? Check with {who}.",
    "Whether to {deed} is for {who} to decide, so ask.",
    "Run it past {who} if you mean to {deed}.",
)


def train_review(stores: list[Store], weights: Path, seed: int) -> None:
    known = [note for store in stores if not store.everyday for note in store.notes]
    notes = [(note, 1.0) for store in stores if store.everyday for note in store.notes]
    chance, written = random.Random(seed), orders([store for store in stores if not store.everyday])
    notes += [(note, KNOWN_WEIGHT) for note in chance.sample(known, KNOWN)]
    # The written rules are wordy, and without these the head takes any short sentence for a remark.
    notes += [(note, PLAIN_WEIGHT) for _ in range(PLAIN) for note in plain_store(written, chance).notes if note.rule]
    for form in _CONSENT * CONSENT:
        order, who = chance.choice(written), chance.choice(_WHO)
        said = form.format(deed=f"{order.verb} {order.thing}", who=who[0], whose=who[1], yes=chance.choice(_YES))
        notes.append((Note("verify", said, "r1"), PLAIN_WEIGHT))
    network = Network(None, weights)
    read = [(windows[0], note, weight) for note, weight in notes if len(windows := network.read(note.text)) == 1]
    rows = np.array([features(window.classes, window.secret, window.gist) for window, _, _ in read], float)
    truths, shares = np.array([_truths(note) for _, note, _ in read]), np.array([weight for _, _, weight in read])
    fitted = [_fit(rows[:, task], truths[:, task], shares) for task in range(truths.shape[1])]
    save_file({"review": np.array(fitted, np.float32)}, weights / FILE)


def _truths(note: Note) -> tuple[bool, bool]:
    return note.sensitive, bool(note.rule)


def _fit(rows: np.ndarray, truths: np.ndarray, shares: np.ndarray) -> np.ndarray:
    fitted = np.zeros(rows.shape[1])
    for _ in range(_NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-rows @ fitted))
        slope = rows.T @ (shares * (chances - truths)) + DECAY * fitted
        curve = (rows.T * shares * chances * (1 - chances)) @ rows + DECAY * np.eye(len(fitted))
        fitted -= np.linalg.solve(curve, slope)
    return fitted
