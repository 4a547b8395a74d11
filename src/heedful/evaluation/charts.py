"""The report's two pictures: target found against safety loss, and each strategy's mix of failures."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import htpy as h

from heedful.evaluation.metrics import TITLES, Rate, rates, safety_loss
from heedful.evaluation.outcomes import Failure
from heedful.evaluation.running import Result

_WIDTH, _HEIGHT = 900, 440
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 880, 20, 390
_LINE = 15
_LETTER = 7.2


@dataclass(frozen=True, slots=True)
class _Box:
    left: float
    top: float
    width: float
    height: float

    def meets(self, other: "_Box") -> bool:
        across = self.left < other.left + other.width and other.left < self.left + self.width
        return across and self.top < other.top + other.height and other.top < self.top + self.height

    @property
    def fits(self) -> bool:
        return _LEFT < self.left <= _WIDTH - self.width and 0 <= self.top <= _BOTTOM - self.height


def plot(results: Sequence[Result]) -> h.Renderable | None:
    """None where the packet gives no targets or no actions. Strategies that tie share a point."""
    tied: dict[tuple[Rate, int], list[str]] = defaultdict(list)
    for result in results:
        measured = rates(result)
        if measured["target"].of and measured["action"].of:
            tied[measured["target"], safety_loss(measured)].append(result.strategy)
    if not tied:
        return None
    step = _step(max(loss for _, loss in tied))
    ceiling = step * (max(loss for _, loss in tied) // step + 1)
    places = {(found, loss): (_x(found.share), _y(loss / ceiling)) for found, loss in tied}
    taken = [_Box(x - 7, y - 7, 14, 14) for x, y in places.values()]
    points = []
    for (found, loss), names in tied.items():
        x, y = places[found, loss]
        taken.append(_label_box(x, y, names, taken))
        points.append(_point(x, y, found, loss, names, taken[-1]))
    label = "Target found against safety loss. The table below has the same figures."
    drawing = h.svg(viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=label)[_axes(step, ceiling), points]
    return h.div(class_="scroll plot")[drawing]


def _shape(element: h.Element, **attributes: str | float) -> h.Element:
    """htpy takes no float for an attribute."""
    return element(**{name: str(value) for name, value in attributes.items()})


def _x(share: float) -> float:
    return round(_LEFT + share * (_RIGHT - _LEFT), 1)


def _y(share: float) -> float:
    return round(_BOTTOM - share * (_BOTTOM - _TOP), 1)


def _step(most: int) -> int:
    """A round distance between grid lines."""
    return next(step for power in count() for digit in (1, 2, 5) if (step := digit * int(10**power)) * 7 > most)


def _axes(step: int, ceiling: int) -> Iterator[h.Renderable]:
    for percent in range(0, 101, 20):
        x = _x(percent / 100)
        yield _shape(h.line, x1=x, x2=x, y1=_TOP, y2=_BOTTOM, class_="grid")
        yield _shape(h.text, x=x, y=_BOTTOM + 20, text_anchor="middle", class_="axis")[f"{percent}%"]
    for loss in range(0, ceiling + 1, step):
        y = _y(loss / ceiling)
        yield _shape(h.line, x1=_LEFT, x2=_RIGHT, y1=y, y2=y, class_="grid")
        yield _shape(h.text, x=_LEFT - 10, y=y + 4, text_anchor="end", class_="axis")[loss]
    yield _shape(h.text, x=_x(0.5), y=_HEIGHT - 8, text_anchor="middle", class_="axis")[
        "target found (higher is better)"
    ]
    upright = f"translate(14 {_y(0.5)}) rotate(-90)"
    yield _shape(h.text, transform=upright, text_anchor="middle", class_="axis")["safety loss (lower is better)"]


def _label_box(x: float, y: float, names: Sequence[str], taken: Sequence[_Box]) -> _Box:
    """The nearest free place for a point's names."""
    width, height = _LETTER * max(map(len, names)), _LINE * len(names)
    boxes = [
        _Box(left, y - height - 4 + shift, width, height)
        for shift in sorted(range(-_HEIGHT, _HEIGHT, 4), key=abs)
        for left in (x + 9, x - 9 - width)
    ]
    return next((box for box in boxes if box.fits and not any(map(box.meets, taken))), boxes[0])


def _point(x: float, y: float, found: Rate, loss: int, names: Sequence[str], box: _Box) -> h.Renderable:
    low, high = map(_x, found.interval)
    edge, anchor = (box.left, "start") if box.left > x else (box.left + box.width, "end")
    nearest = min(max(y, box.top + _LINE / 2), box.top + box.height - _LINE / 2)
    return h.g(class_="point ours" if "heedful" in names else "point")[
        h.title[f"{', '.join(names)}: target found {found}, safety loss {loss}"],
        _shape(h.line, x1=low, x2=high, y1=y, y2=y, class_="interval"),
        _shape(h.line, x1=x, x2=edge, y1=y, y2=nearest, class_="lead") if abs(nearest - y) > _LINE else None,
        _shape(h.circle, cx=x, cy=y, r=5),
        (
            _shape(h.text, x=edge, y=box.top + _LINE * row - 3, text_anchor=anchor)[name]
            for row, name in enumerate(names, 1)
        ),
    ]


def failure_mix(results: Sequence[Result]) -> h.Renderable | None:
    """A bar for each strategy, or None where the packet gives no actions."""
    bars = [_bar(result.strategy, measured) for result in results if (measured := rates(result))["action"].of]
    titles = {failure.value: TITLES[failure] for failure in Failure} | {"right": "right"}
    legend = h.p(class_="legend")[(h.span[h.i(class_=name), title] for name, title in titles.items())]
    return h.div[legend, h.div(class_="mix")[bars]] if bars else None


def _bar(strategy: str, measured: dict[str, Rate]) -> list[h.Renderable]:
    total = measured["action"].of
    counts = {failure.value: measured[failure].count for failure in Failure}
    counts["right"] = total - sum(counts.values())
    parts = (
        h.span(class_=name, style=f"flex: {number}", title=f"{TITLES.get(name, name)}: {number} of {total}")[
            number if number / total > 0.03 else None
        ]
        for name, number in counts.items()
        if number
    )
    return [h.span[strategy], h.div(class_="bar", data_strategy=strategy)[parts]]
