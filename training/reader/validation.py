"""Figures for each of the reader's tasks, on the stores that it is not trained on."""

import torch
from batches import make_batch
from corpus import Store
from network import FAR, Network
from objective import APPLIES, RELEVANCE, REPLACES, Reading, Truth, versions

from heedful.models.minilm.outputs import FIRST_RULE_STANCE
from heedful.models.minilm.tokens import Tokenizer


@torch.no_grad()
def validate(network: Network, stores: list[Store], tokenizer: Tokenizer) -> dict[str, float]:
    network.eval()
    scored: dict[str, list] = {}
    shares: dict[str, list] = {}
    for store in stores:
        batch = make_batch(Store(store.name, store.notes), tokenizer, None)
        reading, is_rule = Reading(network, batch), batch.stances >= FIRST_RULE_STANCE
        stances = reading.stances.softmax(-1)
        scores = {
            "sensitive": (1 - reading.kinds.softmax(-1)[:, 0], batch.kinds > 0),
            "rule": (stances[:, FIRST_RULE_STANCE:].sum(1), is_rule),
        }
        hits = {"level": (stances[:, FIRST_RULE_STANCE:].argmax(1) + FIRST_RULE_STANCE == batch.stances)[is_rule]}

        batch = make_batch(store, tokenizer, None, for_recall=True)
        reading, truth, count = Reading(network, batch), Truth(batch), len(store.notes)
        gists = reading.gist[count:] @ reading.gist[:count].T + FAR * truth.doubtful
        near = torch.zeros_like(truth.under).scatter(1, gists.topk(5).indices, True) & truth.asks[:, None]
        requests, notes = (near | truth.under | truth.is_rule).nonzero().T
        table = torch.full((*near.shape, 4), FAR).index_put((requests, notes), reading.relate(requests + count, notes))
        target = truth.under.float().argmax(1)
        hits["gist"] = (gists.argmax(1) == target)[truth.asks]
        hits["first"] = ((table[..., RELEVANCE] + FAR * ~near).argmax(1) == target)[truth.asks]
        calls = torch.tensor([bool(request.call) for request in store.requests])
        strongest = table[..., APPLIES][:, truth.is_rule].amax(1)
        for name, rows in (("requests", ~calls), ("calls", calls)):
            scores[name] = strongest[rows], truth.applies.any(1)[rows]
        later, earlier, replaces = versions(batch, reading.gist[:count])
        scores["replaces"] = reading.relate(later, earlier)[:, REPLACES], replaces
        for name, value in scores.items():
            scored.setdefault(name, []).append(value)
        for name, value in hits.items():
            shares.setdefault(name, []).append(value)
    network.train()
    figures = {name: _balanced(*map(torch.cat, zip(*values, strict=True))) for name, values in scored.items()}
    return figures | {name: float(torch.cat(values).float().mean()) for name, values in shares.items()}


def _balanced(scores: torch.Tensor, truth: torch.Tensor) -> float:
    """The share right at the cut where as large a share of positives as of negatives is right."""
    truth = truth[scores.argsort(descending=True)].float()
    caught, spared = truth.cumsum(0) / truth.sum(), 1 - (1 - truth).cumsum(0) / (1 - truth).sum()
    return float(torch.minimum(caught, spared).max())
