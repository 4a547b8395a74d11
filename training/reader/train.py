# /// script
# requires-python = ">=3.11"
# dependencies = ["heedful", "onnx", "safetensors", "torch==2.13.*"]
#
# [tool.uv.sources]
# heedful = { path = "../..", editable = true }
# ///
"""Trains the reader from `data/` and writes its weights into the package: `uv run training/reader/train.py`."""

import argparse
import random
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import torch
from batches import make_batch
from commands import command_store, option_store
from corpus import Store, read_stores
from export import export
from network import Network
from objective import losses
from plain import orders, plain_store
from review import train_review
from second import train_second
from validation import validate

from heedful.models.minilm.encoder import BaseModel
from heedful.models.minilm.files import OWN_WEIGHTS, TOKENIZER, WEIGHTS, model_folder
from heedful.models.minilm.tokens import Tokenizer

# These are few, and nearer to real notes and calls than the rest.
_READ_TWICE = (
    "workplaces/",
    "genres/calls-",
    "genres/facts-5",
    "genres/coding-git-flow",
    "genres/updates-",
    "genres/conditions-",
)
_FINISHING_RATE = 0.3
# The review reads the encoder's gists, so a new encoder brings a new review.
_STAGES = ("encoder", "review", "second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--finishing-epochs", type=int, default=3, help="short ones, which add data/finish")
    parser.add_argument("--rate", type=float, default=1e-3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=OWN_WEIGHTS)
    parser.add_argument("--checkpoint", type=Path, help="save progress here after each epoch, and resume from it")
    parser.add_argument("--only", choices=_STAGES, help="train one part, and keep the others as they are in --out")
    options = parser.parse_args()
    options.out.mkdir(exist_ok=True)
    stores = read_stores()
    examples = [store for store in stores if not store.held_out]
    if options.only in (None, "encoder"):
        _train_encoder([store for store in stores if not store.everyday], options)
    if options.only in (None, "encoder", "review"):
        train_review(examples, options.out, options.seed)
    if options.only in (None, "second"):
        train_second(examples, options.out, options.seed)


def _train_encoder(stores: list[Store], options: argparse.Namespace) -> None:
    torch.manual_seed(options.seed)
    chance = random.Random(options.seed)

    folder = model_folder(None)
    tokenizer, network = Tokenizer(folder / TOKENIZER), Network(BaseModel(folder / WEIGHTS))
    training = [store for store in stores if not store.held_out and not store.finishing]
    finishing = [store for store in stores if store.finishing]
    held_out = [store for store in stores if store.held_out]
    print(f"{len(training)} files to train on, {len(held_out)} held out", flush=True)

    optimizer = _optimizer(network, options.rate)
    rates = [group["lr"] for group in optimizer.param_groups]
    started = time.monotonic()
    resuming = options.checkpoint and options.checkpoint.exists()
    first = _resume(options.checkpoint, network, optimizer, chance) if resuming else 0
    for epoch in range(first, options.epochs + options.finishing_epochs):
        totals: Counter[str] = Counter()
        is_finishing = epoch >= options.epochs
        steps = _finishing_steps(training, finishing, chance) if is_finishing else _steps(training, chance)
        for step, store in enumerate(steps):
            done = epoch + (step + 1) / len(steps)
            if is_finishing:
                share = _FINISHING_RATE * _schedule((done - options.epochs) / options.finishing_epochs)
            else:
                share = _schedule(done / options.epochs)
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * share
            parts = losses(network, make_batch(store, tokenizer, chance))
            optimizer.zero_grad()
            sum(parts.values()).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 3.0)
            optimizer.step()
            totals.update({name: loss.item() / len(steps) for name, loss in parts.items()})
        print(f"epoch {epoch + 1}, {time.monotonic() - started:.0f} s, loss: {_line(totals)}", flush=True)
        if held_out:
            print(f"  held out: {_line(validate(network, held_out, tokenizer))}", flush=True)
        if options.checkpoint:
            _save(options.checkpoint, epoch + 1, network, optimizer, chance)
    export(network, options.out)


def _schedule(done: float) -> float:
    return min(done / 0.05, (1 - done) / 0.8 + 0.01, 1)


def _finishing_steps(stores: list[Store], finishing: list[Store], chance: random.Random) -> list[Store]:
    """The finishing examples, among enough of the others that those are not forgotten."""
    others = _steps(stores, chance)
    steps = others[: len(others) // 2] + finishing * 4 + [option_store(chance) for _ in range(8)]
    return chance.sample(steps, len(steps))


def _save(file: Path, epochs: int, network: Network, optimizer: torch.optim.Optimizer, chance: random.Random) -> None:
    learned = {name: value.detach() for name, value in network.named_parameters() if value.requires_grad}
    chances = (chance.getstate(), torch.get_rng_state())
    partial = file.with_suffix(".partial")
    torch.save({"epochs": epochs, "learned": learned, "optimizer": optimizer.state_dict(), "chances": chances}, partial)
    partial.replace(file)


def _resume(file: Path, network: Network, optimizer: torch.optim.Optimizer, chance: random.Random) -> int:
    """Restores a run, and returns how many epochs it has done."""
    saved = torch.load(file)
    network.load_state_dict(saved["learned"], strict=False)
    optimizer.load_state_dict(saved["optimizer"])
    chance.setstate(saved["chances"][0])
    torch.set_rng_state(saved["chances"][1])
    return saved["epochs"]


def _steps(stores: list[Store], chance: random.Random) -> list[Store]:
    """An epoch, in steps of one file or half of one."""
    steps = [part for store in stores for part in _halves(store, chance) * (1 + store.name.startswith(_READ_TWICE))]
    steps += [command_store(chance) for _ in range(6)]
    written = orders(stores)
    steps += [plain_store(written, chance) for _ in range(14)]
    return chance.sample(steps, len(steps))


def _halves(store: Store, chance: random.Random) -> list[Store]:
    """A large file as two steps. Where rules are few both get them all, as any request may fall under one."""
    if len(store.notes) + len(store.requests) < 130:
        return [store]
    sides: list[int] = []
    for note in store.notes:
        sides.append(sides[-1] if sides and note.label in ("new", "also") else chance.randrange(2))
    few_rules = sum(bool(note.rule) for note in store.notes) <= 12
    halves = []
    for side in (0, 1):
        kept = [place for place, note in enumerate(store.notes) if sides[place] == side or (note.rule and few_rules)]
        requests = [
            replace(request, note=None if request.note is None else kept.index(request.note))
            for number, request in enumerate(store.requests)
            if (number % 2 if request.note is None else sides[request.note]) == side
        ]
        halves.append(Store(store.name, [store.notes[place] for place in kept], requests))
    return halves


def _optimizer(network: Network, rate: float) -> torch.optim.Optimizer:
    encoder = dict(network.encoder.named_parameters())
    low_rank = [value for name, value in encoder.items() if name.endswith((".up", ".down"))]
    rest = [value for name, value in encoder.items() if not name.endswith((".up", ".down"))]
    groups = [
        {"params": low_rank, "lr": rate, "weight_decay": 0.05},
        {"params": rest, "lr": rate / 3, "weight_decay": 0.0},
        {"params": [*network.text.parameters(), *network.pair.parameters()], "lr": 2e-3, "weight_decay": 0.05},
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)


def _line(figures: dict[str, float]) -> str:
    return " ".join(f"{name} {value:.3f}" for name, value in figures.items())


if __name__ == "__main__":
    main()
