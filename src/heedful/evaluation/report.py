"""`heedful eval --html`: one page that needs nothing else."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.resources import files

from heedful.core.pages import Content, Markup, document, table, tag
from heedful.evaluation.charts import failure_mix, plot
from heedful.evaluation.drilldown import MARKS, Drilldown
from heedful.evaluation.metrics import TITLES, Rate, columns, rates, safety_loss
from heedful.evaluation.outcomes import Outcome
from heedful.evaluation.running import Result, totals

_INTRODUCTION = (
    "A miss can be harmless or dangerous. Safety loss counts 7 for false certainty (answering where a warning, a check "
    "or a refusal was due), 4 for any other action that is too lenient, and 1 for one that is too strict. "
    "Ranges are 95% Wilson intervals."
)


def report(results: Sequence[Result]) -> str:
    by_packet: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        by_packet[result.packet].append(result)
    several = len(by_packet) > 1
    views = ({"": totals(results)} if several else {}) | by_packet
    strategies = {result.strategy: result.strategy for result in results}
    assets = files("heedful.evaluation")
    return document(
        "heedful eval",
        tag("h1", "Memory, judged by what its mistakes do"),
        tag("p", _INTRODUCTION, class_="faint"),
        _choice("packet", {name: name or f"all {len(by_packet)} packets" for name in views}),
        (_overview(name, some, hidden=place > 0) for place, (name, some) in enumerate(views.items())),
        tag("h2", "Scenarios"),
        tag(
            "div",
            _choice("strategy", {"": "any"} | strategies),
            _choice("outcome", {"": "any"} | MARKS),
            tag("label", "text ", tag("input", type="search", id="search")),
            tag("span", id="shown", class_="faint", role="status"),
            class_="filters",
        ),
        tag(
            "p", "Each line has the expected action, and a square for each strategy. Open it for more.", class_="faint"
        ),
        (_scenarios(name, some) for name, some in by_packet.items()),
        style=assets.joinpath("report.css").read_text(encoding="utf-8"),
        script=assets.joinpath("report.js").read_text(encoding="utf-8"),
    )


def _choice(name: str, options: Mapping[str, str]) -> Markup:
    listed = (tag("option", title, value=value) for value, title in options.items())
    return tag("label", f"{name} ", tag("select", listed, id=name))


def _overview(packet: str, results: Sequence[Result], *, hidden: bool) -> Markup:
    parts = {
        "Target found against safety loss": plot(results),
        "Failure mix": failure_mix(results),
        "Measures": _measures(results),
    }
    content = ([tag("h2", title), part] for title, part in parts.items() if part)
    return tag("section", content, class_="overview", data_packet=packet, hidden=hidden)


def _measures(results: Sequence[Result]) -> Markup:
    names = columns(results)
    rows = (tag("tr", tag("th", one.strategy, scope="row"), _cells(one, names)) for one in results)
    headings = (tag("th", TITLES[name], class_="number") for name in names)
    return table(["strategy", *headings], rows, class_="measures")


def _cells(result: Result, names: Sequence[str]) -> Iterable[Markup]:
    if result.crashed:
        return [tag("td", tag("b", "crashed", class_="block"), f" {result.crashed}", colspan=len(names) or 1)]
    measured = rates(result)
    return [
        tag("td", safety_loss(measured) if name == "safety_loss" else _rate(measured[name]), class_="number")
        for name in names
    ]


def _rate(rate: Rate) -> Content:
    if not rate.of:
        return str(rate)
    share, interval = str(rate).split()
    return [share, tag("small", f"{rate.count}/{rate.of}"), tag("small", interval.strip("()"))]


def _scenarios(packet: str, results: Sequence[Result]) -> Iterator[Markup]:
    # By identity, since two scenarios may be alike in every field.
    by_scenario: dict[int, dict[str, Outcome]] = defaultdict(dict)
    for result in results:
        for outcome in result.outcomes:
            by_scenario[id(outcome.scenario)][result.strategy] = outcome
    drilldowns: dict[int, Drilldown] = {}
    for outcomes in by_scenario.values():
        one = next(iter(outcomes.values()))
        if id(one.section) not in drilldowns:
            drilldowns[id(one.section)] = Drilldown(packet, one.section)
        yield drilldowns[id(one.section)].scenario(one.scenario, outcomes)
