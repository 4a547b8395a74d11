"""What the reader is trained to get right."""

from functools import cache

import torch
from batches import IGNORED, Batch
from network import FAR, WORKING, Network, mean, strongest
from torch import Tensor
from torch.nn import functional as F

from heedful.models.minilm.outputs import KINDS, RELATIONS, STANCES
from heedful.rules.limits import passes_threshold

RELEVANCE, NEEDS_SECRET, APPLIES, REPLACES = range(len(RELATIONS))
_ANSWERED = ("?", "~", "+", "=")
_SHARPNESS = 20
_passes_threshold = cache(passes_threshold)


class Reading:
    """The network's outputs for one batch."""

    def __init__(self, network: Network, batch: Batch) -> None:
        self.network, self.batch = network, batch
        self.states = network.encoder(*batch.inputs)
        self.lengths = (batch.ids > 0).sum(1)
        self.pooled = self._pool(self.states, mean)
        words = network.text.words(self.states)
        classes, self.gist, self.scope = network.text.whole(self.pooled, self._pool(words, strongest))
        self.kinds, self.stances, self.tell = classes[: len(batch.notes)].split([len(KINDS), len(STANCES), 1], -1)
        self.secret = F.embedding(batch.rows, network.text.secret(words))[..., 0]
        self.words = network.pair.project(self.states)

    def _pool(self, rows: Tensor, pool) -> Tensor:
        masks = self.batch.inputs[-1]
        groups = zip(rows.split([mask.numel() for mask in masks]), masks, strict=True)
        pooled = torch.cat([pool(group.view(*mask.shape, -1), mask.float()) for group, mask in groups])
        return pooled[self.batch.rows[:, 0].argsort().argsort()]

    def relate(self, first: Tensor, second: Tensor) -> Tensor:
        """The pair head's outputs for pairs of a text and a note. Pairs of like size go together, to save padding."""
        batch = self.batch
        unit = F.normalize(self.states, dim=-1).to(WORKING)
        note_rows, columns = batch.rows[: len(batch.notes)].unique(return_inverse=True)
        note_rows = F.pad(note_rows, (0, -len(note_rows) % 128))
        table = (unit @ F.embedding(note_rows, unit).T).flatten()
        sizes = sum(
            torch.bucketize(self.lengths[texts], torch.tensor([16, 28])) * weight
            for texts, weight in ((first, 3), (second, 1))
        )
        order = sizes.argsort(stable=True)
        similar, parts = [], []
        for chosen in order.split([count for count in sizes.bincount().tolist() if count]):
            texts = first[chosen], second[chosen]
            cuts = [(text, slice(int(self.lengths[text].max()))) for text in texts]
            similar.append(batch.rows[cuts[0]][:, :, None] * len(note_rows) + columns[cuts[1]][:, None, :])
            words = [F.embedding(batch.rows[cut], self.words) for cut in cuts]
            pooled = [F.embedding(text, self.pooled) for text in texts]
            parts.append((words, pooled, [batch.ids[cut] for cut in cuts], [batch.numbers[cut] for cut in cuts]))
        gathered = table.float().gather(0, torch.cat([places.flatten() for places in similar]))
        gathered = gathered.split([places.numel() for places in similar])
        outputs = [
            self.network.pair.compare(values.view(places.shape), *part)
            for values, places, part in zip(gathered, similar, parts, strict=True)
        ]
        return torch.cat(outputs)[order.argsort()]


class Truth:
    """Tables of requests by notes."""

    def __init__(self, batch: Batch) -> None:
        notes, requests = batch.notes, batch.requests
        shape = len(requests), len(notes)
        self.is_rule = torch.tensor([bool(note.rule) for note in notes])
        self.sensitive = torch.tensor([note.sensitive for note in notes])
        self.under, self.applies, self.doubtful = (torch.zeros(shape, dtype=torch.bool) for _ in range(3))
        for row, request in enumerate(requests):
            self.applies[row] = torch.tensor([note.rule in request.rules for note in notes])
            if request.note is not None:
                self.under[row, request.note] = True
                # Which of two versions of a fact leads is decided by their dates, not by relevance.
                if request.note and notes[request.note].label == "new":
                    self.doubtful[row, request.note - 1] = True
        self.answered = torch.tensor([request.mark in _ANSWERED for request in requests], dtype=torch.bool)
        self.unanswered = torch.tensor([request.mark == "none" for request in requests], dtype=torch.bool)
        self.asks = torch.tensor([request.mark == "?" for request in requests], dtype=torch.bool)
        self.weights = torch.tensor([0.4 if request.mark == "+" else 1.0 for request in requests])
        # A rule may lead the evidence where it is all that a request is about, but not where a fact was asked for.
        self.doubtful |= self.applies & ~self.under & ~self.asks[:, None]

    def settled(self, batch: Batch, pairs: Tensor) -> Tensor:
        """Of these pairs, those within the rule's limit: code decides them, so the reader need not."""
        settled = torch.zeros_like(pairs)
        for row, column in (pairs & ~self.applies).nonzero().tolist():
            settled[row, column] = _passes_threshold(batch.notes[column].text, batch.requests[row].text) is False
        return settled


def losses(network: Network, batch: Batch) -> dict[str, Tensor]:
    """Sums, scaled so that an example weighs the same in a small file as in a large one."""
    reading = Reading(network, batch)
    parts = _note_losses(reading, batch) | _pair_losses(reading, batch)
    return {name: loss / 40 for name, loss in parts.items()}


def _note_losses(reading: Reading, batch: Batch) -> dict[str, Tensor]:
    rules = torch.tensor([bool(note.rule) for note in batch.notes])
    tell = torch.tensor([note.tell for note in batch.notes])
    marked = batch.secret != IGNORED
    secret = reading.secret[: len(batch.notes)]
    return {
        "kind": 1.5 * F.cross_entropy(reading.kinds, batch.kinds, reduction="sum", label_smoothing=0.02),
        "stance": F.cross_entropy(reading.stances, batch.stances, reduction="sum", label_smoothing=0.02),
        "tell": _binary(reading.tell[rules, 0], tell[rules]) / 2,
        "secret": _binary(secret[marked], batch.secret[marked]) / 10,
    }


def _pair_losses(reading: Reading, batch: Batch) -> dict[str, Tensor]:
    count, truth = len(batch.notes), Truth(batch)
    gists = reading.gist[count:] @ reading.gist[:count].T
    scopes = reading.scope[count:] @ reading.scope[:count].T
    ranked = truth.answered | truth.unanswered
    near = _nearest(gists + FAR * truth.doubtful, 4) & ranked[:, None]
    near_rules = _nearest(gists + scopes + FAR * ~truth.is_rule, 3) & truth.is_rule
    chosen = near | near_rules | truth.under | truth.applies
    requests, notes = chosen.nonzero().T
    later, earlier, replaces = versions(batch, reading.gist[:count])
    outputs = reading.relate(torch.cat([requests + count, later]), torch.cat([notes, earlier]))
    table = torch.full((*chosen.shape, len(RELATIONS)), FAR).index_put((requests, notes), outputs[: len(requests)])

    # The last column is "no note answers this".
    target = torch.where(truth.answered, truth.under.float().argmax(1), count)
    relevance = F.pad(table[..., RELEVANCE] + FAR * truth.doubtful, (0, 1))
    coarse = (_SHARPNESS * gists + FAR * truth.doubtful)[truth.answered]
    rules = chosen & truth.is_rule
    settled = truth.settled(batch, rules)
    rules &= ~settled
    # A request that another note answers seldom wants this note's secret.
    secrets = chosen & truth.sensitive & (truth.under | (ranked & ~truth.applies.any(1))[:, None])
    # Nor does one that an ordinary note answers, should that note be masked by mistake.
    secrets |= truth.under & truth.asks[:, None]
    wanted = truth.under & truth.asks[:, None] & truth.sensitive
    weights = torch.where(truth.under & truth.sensitive, 1.0, 0.4)[secrets]
    scoped = _SHARPNESS * (scopes - 0.4)
    # Nomination is by subject, so a near miss may be nominated.
    scoping = truth.is_rule & (truth.applies | ~truth.under)
    return {
        "gist": F.cross_entropy(coarse, target[truth.answered], reduction="none") @ truth.weights[truth.answered] / 3,
        "relevance": F.cross_entropy(relevance[ranked], target[ranked], reduction="none") @ truth.weights[ranked] / 2,
        "scope": _binary(scoped[scoping], truth.applies[scoping], pos_weight=torch.tensor(4.0)) / 6,
        "applies": _binary(table[..., APPLIES][rules], truth.applies[rules] * 0.98 + 0.005),
        "needs": _binary(table[..., NEEDS_SECRET][secrets], wanted[secrets], weight=weights) / 2,
        "replaces": _binary(outputs[len(requests) :, REPLACES], replaces, pos_weight=torch.tensor(2.0)) / 2,
    }


def _nearest(scores: Tensor, count: int) -> Tensor:
    best = scores.detach().topk(min(count, scores.shape[1])).indices
    return torch.zeros(scores.shape, dtype=torch.bool).scatter(1, best, True)


def versions(batch: Batch, gists: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Pairs of a later and an earlier note: each marked pair, and each note with its nearest neighbour."""
    labels = [note.label for note in batch.notes]
    pairs = {(place, place - 1): label == "new" for place, label in enumerate(labels) if label in ("new", "also")}
    closeness, neighbours = (gists @ gists.T).detach().fill_diagonal_(-1).max(1)
    for place, other in enumerate(neighbours.tolist()):
        if closeness[place] > 0.3 and (other, place) not in pairs and {labels[place], labels[other]} != {"old", "new"}:
            pairs.setdefault((place, other), False)
    later, earlier = torch.tensor(list(pairs), dtype=torch.long).reshape(-1, 2).T
    return later, earlier, torch.tensor(list(pairs.values()))


def _binary(logits: Tensor, truth: Tensor, **options) -> Tensor:
    return F.binary_cross_entropy_with_logits(logits, truth.float(), reduction="sum", **options)
