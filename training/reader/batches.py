"""One training step's texts: a store's notes and requests, varied, tokenised and laid end to end."""

import random
from dataclasses import dataclass

import numpy as np
import torch
import variation
from corpus import LEVELS, Note, Request, Store
from torch import Tensor

from heedful.models.minilm.outputs import KINDS, NOTE, REQUEST, STANCES, WINDOW
from heedful.models.minilm.tokens import NO_NUMBER, Tokenizer, Tokens

IGNORED = -100
_MASK = 103
_GROUP = 16
_PAIRED = ("old", "new", "also")


@dataclass
class Batch:
    """Notes come first, then requests. Rows are tokens; `rows[text, position]` finds them."""

    notes: list[Note]
    requests: list[Request]
    inputs: tuple
    rows: Tensor
    ids: Tensor
    numbers: Tensor
    kinds: Tensor
    stances: Tensor
    secret: Tensor


def make_batch(store: Store, tokenizer: Tokenizer, chance: random.Random | None, *, for_recall: bool = False) -> Batch:
    """With no `chance`, nothing is varied."""
    fillers = [note.text for note in store.notes if note.label == "ordinary" and len(note.text) < 100]
    texts, kinds, secrets = [], [], []
    for note in store.notes:
        marked = note.marked
        masked = variation.without_values(note) if note.sensitive else marked
        hidden = masked != note.text and (for_recall or (chance is not None and chance.random() < 0.3))
        if hidden:
            marked = masked
        elif chance:
            marked = variation.scrambled(note, chance) if note.sensitive else marked
            marked = variation.restyled(marked, chance)
            short = len(note.text) < 75 and not note.sensitive and not note.rule
            if fillers and chance.random() < (0.3 if short else 0.1) / (3 if note.label in _PAIRED else 1):
                marked = variation.joined(marked, chance.choice(fillers), chance)
        text, spans = variation.spans_of(marked, note)
        tokens = tokenizer(text)[:WINDOW].framed()
        secret = np.zeros(len(tokens), np.int64)
        for start, end in spans:
            secret[(tokens.ends > start) & (tokens.starts < end)] = 1
        texts.append(tokens)
        kinds.append(IGNORED if hidden else KINDS.index(note.label) if note.sensitive else 0)
        secrets.append(secret * 0 + IGNORED if note.sensitive and not spans else secret)
    for request in store.requests:
        text = variation.reworded(request, store.notes, chance) if chance else request.text
        texts.append(tokenizer(text)[:WINDOW].framed())
    roles = [NOTE] * len(store.notes) + [REQUEST] * len(store.requests)
    inputs, rows = _lay_out(texts, roles, 0.04 if chance else 0.0)
    stances = [LEVELS.get(note.label, note.label) for note in store.notes]
    width = rows.shape[1]
    return Batch(
        store.notes,
        store.requests,
        inputs,
        rows,
        _padded([text.ids for text in texts], width, 0),
        _padded([text.numbers for text in texts], width, NO_NUMBER),
        torch.tensor(kinds),
        torch.tensor([STANCES.index(stance) if stance in STANCES else 0 for stance in stances]),
        _padded(secrets, width, IGNORED),
    )


def _padded(arrays: list[np.ndarray], width: int, filling: float) -> Tensor:
    table = np.full((len(arrays), width), filling, arrays[0].dtype)
    for row, array in zip(table, arrays, strict=True):
        row[: len(array)] = array
    return torch.from_numpy(table)


def _lay_out(texts: list[Tokens], roles: list[int], blanked: float) -> tuple[tuple, Tensor]:
    order = sorted(range(len(texts)), key=lambda text: len(texts[text]))
    rows = torch.zeros(len(texts), len(texts[order[-1]]), dtype=torch.long)
    columns, masks, used = [], [], 0
    for group in _groups(order, texts):
        width = len(texts[group[-1]])
        ids = _padded([texts[text].ids for text in group], width, 0)
        shapes = _padded([texts[text].shapes for text in group], width, 0)
        role = torch.tensor([roles[text] for text in group])[:, None].expand_as(ids)
        columns.append(torch.stack([ids, shapes, role, torch.arange(width).expand_as(ids)]).flatten(1))
        masks.append(ids > 0)
        rows[group, :width] = used + torch.arange(ids.numel()).view(ids.shape)
        used += ids.numel()
    # Matrix kernels are compiled for each new size, so sizes are rounded up.
    if spare := -used % 256:
        columns.append(torch.zeros(4, spare, dtype=torch.long))
        masks.append(torch.ones(spare, 1, dtype=torch.bool))
    ids, shapes, role, positions = torch.cat(columns, 1)
    ids = torch.where((torch.rand(ids.shape) < blanked) & (ids > _MASK), _MASK, ids)
    return (ids, shapes, role, positions, masks), rows


def _groups(order: list[int], texts: list[Tokens]) -> list[list[int]]:
    groups: list[list[int]] = [[]]
    for text in order:
        if sum(len(texts[text]) - len(texts[other]) for other in groups[-1]) > 2 * _GROUP:
            groups.append([])
        groups[-1].append(text)
    return groups
