"""Trains the second opinion on rules: low-rank changes to a published cross-encoder."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from corpus import Store
from graphs import EncoderGraph
from network import Encoder
from safetensors.numpy import save_file
from torch import Tensor, nn
from torch.nn import functional as F

from heedful.models.minilm.encoder import BaseModel
from heedful.models.minilm.files import SECOND, TOKENIZER, WEIGHTS, model_folder
from heedful.models.minilm.second import CHANGES, GRAPH, joined, sides
from heedful.models.minilm.tokens import Tokenizer
from heedful.rules.limits import passes_threshold

RANK = 16
BATCH = 16
PAIRS = 8000
_PADDING = 1
# The chance that a request is also set against another rule, by how many words the two share.
_ALSO_AGAINST = (0.03, 0.2, 0.6)
# For each round, the learning rate and how often the everyday examples are read.
ROUNDS = ((8e-4, 0), (7e-4, 3))

Pair = tuple[str, str, bool]


class CrossEncoder(nn.Module):
    def __init__(self, base: BaseModel) -> None:
        super().__init__()
        self.encoder, self.out = Encoder(base, 0.05, RANK), nn.Linear(SECOND.width, 1)
        weight, bias, labels = (
            torch.from_numpy(np.array(base.tensors[f"classifier.{name}"]))
            for name in ("dense.weight", "dense.bias", "out_proj.weight")
        )
        self.dense = weight, bias
        # It starts as the published odds of contradiction against entailment.
        self.out.weight.data.copy_(0.3 * (labels[0] - labels[1]))
        self.out.bias.data.zero_()
        for part in (self.encoder.shapes, self.encoder.roles, self.encoder.entry, self.encoder.layers[0]):
            part.requires_grad_(False)

    def forward(self, rows: list[list[int]]) -> Tensor:
        # Matrix kernels are compiled for each new size, so sizes are rounded up.
        width = -(-max(map(len, rows)) // 4) * 4
        ids = torch.tensor([row + [_PADDING] * (width - len(row)) for row in rows])
        unmarked, positions = torch.zeros(ids.numel(), dtype=torch.long), torch.arange(width).repeat(len(rows))
        states = self.encoder(ids.flatten(), unmarked, unmarked, positions, [ids != _PADDING])
        return self.out(torch.tanh(F.linear(states.view(len(rows), width, -1)[:, 0], *self.dense)))[:, 0]


def train_second(stores: list[Store], out: Path, seed: int) -> None:
    torch.manual_seed(seed)
    folder = model_folder(None, SECOND)
    model, tokenizer = CrossEncoder(BaseModel(folder / WEIGHTS, SECOND)), Tokenizer(folder / TOKENIZER, SECOND)
    for number in range(len(ROUNDS)):
        train_round(model, tokenizer, stores, number, random.Random(seed + number))
    export_second(model, out)


def train_round(
    model: CrossEncoder, tokenizer: Tokenizer, stores: list[Store], number: int, chance: random.Random
) -> None:
    rate, readings = ROUNDS[number]
    pairs = [pair for store in stores if not store.everyday for pair in _pairs(store, chance)]
    chance.shuffle(pairs)
    everyday = [pair for store in stores * readings if store.everyday for pair in _pairs(store, chance)]
    examples = [(joined(*sides(tokenizer, rule, request)), truth) for rule, request, truth in pairs[:PAIRS] + everyday]
    examples.sort(key=lambda example: len(example[0]))
    batches = [examples[start : start + BATCH] for start in range(0, len(examples), BATCH)]
    chance.shuffle(batches)
    learned = [value for value in model.parameters() if value.requires_grad]
    optimizer, recent = torch.optim.AdamW(learned, betas=(0.9, 0.98), weight_decay=0.01, fused=True), []
    for step, batch in enumerate(batches, 1):
        done = step / len(batches)
        optimizer.param_groups[0]["lr"] = rate * min(done / 0.05, (1 - done) / 0.7 + 0.02, 1)
        rows, truths = zip(*batch, strict=True)
        loss = F.binary_cross_entropy_with_logits(model(list(rows)), torch.tensor(truths).float())
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(learned, 1.0)
        optimizer.step()
        recent.append(loss.item())
        if step % 50 == 0:
            print(f"round {number + 1}, step {step} of {len(batches)}, loss {np.mean(recent[-50:]):.3f}", flush=True)


def export_second(model: CrossEncoder, out: Path) -> None:
    changes = {name: value for name, value in model.encoder.changes().items() if name not in ("shapes", "roles")}
    save_file(changes | {f"out.{name}": value.numpy() for name, value in model.out.state_dict().items()}, out / CHANGES)
    EncoderGraph(quantised=True, width=SECOND.width).save(out / GRAPH)


def _pairs(store: Store, chance: random.Random) -> Iterator[Pair]:
    """Each request with the rule that it stands under, and now and then with the likest rule that does not apply."""
    rules = [note for note in store.notes if note.rule]
    for request in (one for one in store.requests if one.mark != "="):
        own = store.notes[request.note] if request.note is not None and store.notes[request.note].rule else None
        if own and passes_threshold(own.text, request.text) is not False:
            yield own.text, request.text, own.rule in request.rules
        # An everyday file is a list of cases and no one's memory, so its other rules may apply unmarked.
        if not store.everyday and (
            others := [one for one in rules if one is not own and one.rule not in request.rules]
        ):
            likest = max(others, key=lambda one: _shared(one.text, request.text) + chance.random())
            if chance.random() < _ALSO_AGAINST[min(_shared(likest.text, request.text), 2)]:
                yield likest.text, request.text, False


def _shared(first: str, second: str) -> int:
    stems = [{word[:5] for word in re.findall(r"[a-z]{4,}", text.lower())} for text in (first, second)]
    return len(stems[0] & stems[1])
