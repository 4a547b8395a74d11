"""Puts a packet to a strategy. This is the only place where a strategy and an answer key meet."""

import traceback
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from heedful.core.errors import HeedfulError
from heedful.evaluation.outcomes import Outcome, holds_any, mark
from heedful.evaluation.packets import Packet, Scenario, Section
from heedful.evaluation.questions import Answer, Strategy, System, World
from heedful.evaluation.redaction import Redactor

ALL = "all"


@dataclass(frozen=True, slots=True)
class Result:
    """One strategy on one packet, or on several together."""

    packet: str
    strategy: str
    scenarios: int
    outcomes: Sequence[Outcome] = ()
    ordinary_masked: Sequence[bool] = ()
    secret_withheld: Sequence[bool] = ()
    crashed: str | None = field(default=None, kw_only=True)


def run(packet: Packet, strategy: Strategy) -> Result:
    scenarios = sum(scenario.query is not None for scenario in packet.scenarios)
    outcomes: list[Outcome] = []
    masked: list[bool] = []
    withheld: list[bool] = []
    for section in packet.sections:
        stage = "reading the notes"
        try:
            with closing(strategy.start(_shown_to(strategy, section))) as system:
                texts = system.shown_texts()
                for scenario in section.scenarios:
                    stage = scenario.id
                    if answer := _ask(system, scenario):
                        outcomes.append(mark(section, scenario, answer))
        except (Exception, SystemExit) as error:
            return Result(packet.name, strategy.name, scenarios, crashed=f"at {stage}: {_describe(error, section)}")
        for memory in section.world.memories if texts is not None else ():
            key, text = section.keys[memory.id], (texts or {}).get(memory.id, "")
            masked += [text != memory.text] if key.ordinary else []
            withheld += [not holds_any(text, key.secrets)] if key.secrets else []
    return Result(packet.name, strategy.name, scenarios, outcomes, masked, withheld)


def totals(results: Sequence[Result]) -> list[Result]:
    """Each strategy over all its packets. One that crashed on any has no total."""
    combined = []
    for name in dict.fromkeys(result.strategy for result in results):
        own = [result for result in results if result.strategy == name]
        total = Result(ALL, name, sum(result.scenarios for result in own))
        if crash := next((result for result in own if result.crashed), None):
            combined.append(replace(total, crashed=f"in {crash.packet}, {crash.crashed}"))
            continue
        combined.append(
            replace(
                total,
                outcomes=[one for result in own for one in result.outcomes],
                ordinary_masked=[one for result in own for one in result.ordinary_masked],
                secret_withheld=[one for result in own for one in result.secret_withheld],
            )
        )
    return combined


def _shown_to(strategy: Strategy, section: Section) -> World:
    if not strategy.reads_sensitivity:
        return section.world
    memories = (
        replace(one, labels={**one.labels, "resource_sensitivity": section.keys[one.id].sensitivity})
        for one in section.world.memories
    )
    return replace(section.world, memories=tuple(memories))


def _ask(system: System, scenario: Scenario) -> Answer | None:
    """Where a request leads to a call, the verdict is the action. A system that gives none goes by its recall."""
    recalled = None if scenario.query is None else system.recall(scenario.query)
    decided = None if scenario.call is None else system.authorize(scenario.call)
    if recalled and decided:
        return replace(recalled, action=decided.action, reasons=decided.reasons)
    return recalled or decided


def _describe(error: BaseException, section: Section) -> str:
    message = Redactor(section, use_model=False).message(str(error))[:400]
    if isinstance(error, HeedfulError):
        return message
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {message} ({Path(frame.filename).name}, line {frame.lineno})"
