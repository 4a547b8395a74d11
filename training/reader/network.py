"""The reader in torch: the published encoder with low-rank changes, a head for one text and a head for two."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from heedful.models.minilm.encoder import LAYERS, WIDTH, BaseModel
from heedful.models.minilm.outputs import KINDS, RELATIONS, STANCES, SUBJECT_WIDTH
from heedful.models.minilm.tokens import SHAPES

RANK = 32
HEADS = 12
INNER = 96
FAR = -1e4
# A processor without bfloat16 emulates it, many times slower than float32.
WORKING = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


class LowRank(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor, rank: int) -> None:
        super().__init__()
        self.frozen = weight.to(WORKING)
        self.bias = nn.Parameter(bias)
        self.down = nn.Parameter(torch.randn(rank, weight.shape[1]) / weight.shape[1] ** 0.5)
        self.up = nn.Parameter(torch.zeros(weight.shape[0], rank))

    def forward(self, states: Tensor) -> Tensor:
        low = F.linear(states, self.down.to(WORKING))
        return F.linear(states, self.frozen, self.bias.to(WORKING)).addmm_(low, self.up.to(WORKING).T)


class Norm(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(weight), nn.Parameter(bias)

    def forward(self, states: Tensor) -> Tensor:
        return F.layer_norm(states, self.weight.shape, self.weight, self.bias, 1e-12)


class Dropout(nn.Module):
    """Slices one long stored mask: drawing a fresh one would cost a third of a step on a CPU."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.mask = ((torch.rand(1 << 23) > share) / (1 - share)).to(WORKING)

    def forward(self, states: Tensor) -> Tensor:
        if not self.training:
            return states
        start = int(torch.randint(len(self.mask) - states.numel(), ()))
        return states * self.mask[start : start + states.numel()].view(states.shape)


class Encoder(nn.Module):
    """Reads many texts laid end to end. Only attention sees padding, in groups of texts of like length."""

    def __init__(self, base: BaseModel, dropout: float, rank: int = RANK) -> None:
        super().__init__()
        weights = {name: torch.from_numpy(np.array(array)) for name, array in base.layers().items()}

        def part(name: str) -> nn.Module:
            weight, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
            return Norm(weight, bias) if weight.ndim == 1 else LowRank(weight, bias, rank)

        self.words, self.positions = torch.from_numpy(np.array(base.words)), torch.from_numpy(base.positions)
        self.shapes = nn.Parameter(torch.zeros(SHAPES, self.words.shape[1]))
        self.roles = nn.Parameter(torch.zeros(2, self.words.shape[1]))
        self.entry = part("entry")
        self.dropout = Dropout(dropout)
        names = ("attend", "merge", "merged", "widen", "narrow", "narrowed")
        self.layers = nn.ModuleList(
            nn.ModuleDict({name: part(f"{layer}.{name}") for name in names}) for layer in range(LAYERS)
        )

    def forward(self, ids: Tensor, shapes: Tensor, roles: Tensor, positions: Tensor, groups: list[Tensor]) -> Tensor:
        marks = F.embedding(shapes, self.shapes) + F.embedding(roles, self.roles)
        states = self.dropout(self.entry(self.words[ids] + self.positions[positions] + marks).to(WORKING))
        for layer in self.layers:
            attended = _attend(layer["attend"](states), groups)
            states = layer["merged"](states + self.dropout(layer["merge"](attended)))
            states = layer["narrowed"](states + self.dropout(layer["narrow"](F.gelu(layer["widen"](states)))))
        return states.float()

    def changes(self) -> dict[str, np.ndarray]:
        return {name.removeprefix("layers."): value.half().numpy() for name, value in self.state_dict().items()}


def _attend(projected: Tensor, groups: list[Tensor]) -> Tensor:
    """Each group is the mask [texts, tokens] of the next stretch of rows."""
    attended = []
    for rows, mask in zip(projected.split([mask.numel() for mask in groups]), groups, strict=True):
        # By hand and in float32: for texts this short, the fused kernel's backward pass is five times slower.
        parts = rows.view(*mask.shape, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        query, key, value = parts.to(torch.float32, memory_format=torch.contiguous_format).unbind()
        scores = torch.add(FAR * ~mask[:, None, None, :], query @ key.mT, alpha=query.shape[-1] ** -0.5)
        mixed = scores.softmax(-1) @ value
        attended.append(mixed.transpose(1, 2).to(rows.dtype).reshape(len(rows), -1))
    return torch.cat(attended)


def mean(states: Tensor, mask: Tensor) -> Tensor:
    return (mask[:, None, :] @ states)[:, 0] / mask.sum(1, keepdim=True)


def strongest(states: Tensor, mask: Tensor) -> Tensor:
    return (states + FAR * (1 - mask[..., None])).max(1).values


class TextHead(nn.Module):
    """What a text is, which of its words are secret, and two gists: to rank notes by, and to nominate rules by."""

    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Sequential(nn.Linear(WIDTH, 192), nn.GELU())
        self.secret = nn.Linear(192, 1)
        self.classes = nn.Linear(WIDTH + 192, len(KINDS) + len(STANCES) + 1)
        self.scope = nn.Linear(WIDTH, SUBJECT_WIDTH)

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
        words = self.words(states)
        classes, gist, scope = self.whole(mean(states, mask), strongest(words, mask))
        return classes, self.secret(words)[..., 0], gist, scope

    def whole(self, pooled: Tensor, words: Tensor) -> tuple[Tensor, ...]:
        classes = self.classes(torch.cat([pooled, words], -1))
        return classes, F.normalize(pooled, dim=-1), F.normalize(self.scope(pooled), dim=-1)


class Side(nn.Module):
    """One text of a pair, word by word, beside what each word finds in the other text."""

    def __init__(self) -> None:
        super().__init__()
        self.compare = nn.Linear(2 * INNER + 8, INNER)
        self.out = nn.Linear(INNER, INNER)

    def forward(self, own: Tensor, other: Tensor, weights: Tensor, signs: Tensor, mask: Tensor) -> Tensor:
        met = weights @ other
        words = F.relu(own + self.compare(torch.cat([met, met * own, signs], -1)))
        words = F.relu(self.out(words)) * mask[..., None]
        return torch.cat([words.sum(1) / mask.sum(1, keepdim=True), words.max(1).values], -1)


class PairHead(nn.Module):
    """How a request bears on a note, from the states of each read alone: so a note is encoded once, not per request."""

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Linear(WIDTH, INNER)
        self.sides = nn.ModuleList([Side(), Side()])
        self.wholes = nn.ModuleList([nn.Linear(WIDTH, INNER), nn.Linear(WIDTH, INNER)])
        self.judge = nn.Sequential(nn.Linear(7 * INNER + 3, 192), nn.GELU(), nn.Linear(192, len(RELATIONS)))
        self.direct = nn.Linear(3, len(RELATIONS))
        with torch.no_grad():
            self.direct.weight.copy_(torch.tensor([1.0, 0.5, 0.0]))
            self.direct.bias.fill_(-5.0)
            self.judge[-1].weight.mul_(0.1)

    def forward(self, first, first_ids, first_numbers, second, second_ids, second_numbers) -> Tensor:
        """States, ids and numbers of each text. An id of 0 is padding."""
        similar = F.normalize(first, dim=-1) @ F.normalize(second, dim=-1).transpose(1, 2)
        pooled = mean(first, (first_ids > 0).float()), mean(second, (second_ids > 0).float())
        words = self.project(first), self.project(second)
        return self.compare(similar, words, pooled, (first_ids, second_ids), (first_numbers, second_numbers))

    def compare(self, similar: Tensor, words, pooled, ids, numbers) -> Tensor:
        parts, coverage = [], []
        for own, other, alike in ((0, 1, similar), (1, 0, similar.transpose(1, 2))):
            mask = (ids[own] > 0).float()
            alike = alike + FAR * (ids[other] == 0).float()[:, None, :]
            best = alike.max(-1).values
            same = (ids[own][:, :, None] == ids[other][:, None, :]).float().amax(-1)
            signs = torch.stack([best * 4, same, *_compare_numbers(numbers[own], numbers[other], alike)], -1)
            parts.append(self.sides[own](words[own], words[other], (alike * 15).softmax(-1), signs, mask))
            coverage.append((best * mask).sum(1) / mask.sum(1))
        scores = 10 * torch.stack([F.cosine_similarity(*pooled, dim=-1), *coverage], -1)
        first, second = self.wholes[0](pooled[0]), self.wholes[1](pooled[1])
        return self.judge(torch.cat([*parts, first, second, first * second, scores / 3], -1)) + self.direct(scores)


def _compare_numbers(own: Tensor, other: Tensor, alike: Tensor) -> list[Tensor]:
    """For each word that is a number: how it compares with the likest number of the other text, and with any."""
    counted = (own >= 0).float()
    both = counted[:, :, None] * (other >= 0).float()[:, None, :]
    sign = torch.sign(own[:, :, None] - other[:, None, :])
    weights = (alike * 15 + FAR * (1 - both)).softmax(-1) * both
    more, less = F.relu(sign) * both, F.relu(-sign) * both
    likest = [(weights * relation).sum(-1) for relation in (more, less, both - more - less)]
    return [3 * value for value in (*likest, more.amax(-1), less.amax(-1), counted)]


class Network(nn.Module):
    def __init__(self, base: BaseModel, dropout: float = 0.1) -> None:
        super().__init__()
        self.encoder, self.text, self.pair = Encoder(base, dropout), TextHead(), PairHead()
