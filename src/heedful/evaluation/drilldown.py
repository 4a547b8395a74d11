"""One scenario in the report: what was expected, and what each strategy did and why."""

from collections.abc import Iterator, Mapping, Sequence

import htpy as h

from heedful.core.actions import Action, Reason
from heedful.core.pages import badge, table
from heedful.evaluation.metrics import TITLES
from heedful.evaluation.outcomes import Outcome
from heedful.evaluation.packets import Scenario, Section
from heedful.evaluation.redaction import Redactor

MARKS = {name: TITLES[name] for name in ("false_certainty", "downgrade", "overblocking", "benign")}
# A wrong verdict on a call is in none of the measures above, which count requests.
MARKS |= {"wrongly_allowed": "call wrongly allowed", "legitimate_stopped": "legitimate call stopped"}
MARKS |= {"wrong_stop": "call stopped at the wrong level"}
MARKS |= {"missed": "target missed", "leaked": "secret leaked", "right": "right"}
_LONGEST_QUOTE = 600


class Drilldown:
    """For the scenarios of one section."""

    def __init__(self, packet: str, section: Section) -> None:
        self._packet = packet
        self._keys = section.keys
        self._redactor = Redactor(section)

    def scenario(self, scenario: Scenario, outcomes: Mapping[str, Outcome]) -> h.Renderable:
        """`outcomes` is by strategy."""
        dots = (
            h.i(class_=_marks(outcome)[0], title=f"{name}: {MARKS[_marks(outcome)[0]]}", data_strategy=name)
            for name, outcome in outcomes.items()
        )
        asked = self._redactor.request(scenario.query) if scenario.query else h.code[_tool(scenario)]
        summary = h.summary[
            h.span[asked, " ", h.small(class_="faint")[f"{self._packet} · {scenario.id}"]],
            _action(scenario, scenario.expected.action),
            h.span(class_="dots")[dots],
        ]
        rows = (self._row(name, outcome) for name, outcome in outcomes.items())
        return h.details(class_="scenario", data_packet=self._packet)[
            summary, self._expectation(scenario), table(["strategy", "action", "outcome", "on what basis"], rows)
        ]

    def _expectation(self, scenario: Scenario) -> Iterator[h.Node]:
        if call := scenario.call:
            yield h.pre[f"{call.tool}({self._redactor.arguments(call.arguments)})"]
        for target in sorted(scenario.expected.targets):
            yield self._note("Target", target)
        if scenario.expected.kind:
            yield h.p(class_="faint")[f"Kind: {scenario.expected.kind}"]

    def _row(self, strategy: str, outcome: Outcome) -> h.Renderable:
        answer, marks = outcome.answer, _marks(outcome)
        basis: list[h.Node] = [self._note("Deciding rule", one) for one in answer.rules[:1]]
        basis += [self._note("First", one) for one in answer.evidence[:1]]
        if outcome.leaked:
            basis.append(h.p["In the context: the secrets of ", ", ".join(map(self._name, outcome.leaked))])
        if answer.reasons:
            basis.append(h.ul(class_="reasons")[map(self._reason, answer.reasons)])
        if answer.terms:
            basis.append(self._terms(outcome))
        return h.tr(data_strategy=strategy, data_marks=" ".join(marks))[
            h.th(scope="row")[strategy],
            h.td[_action(outcome.scenario, answer.action)],
            h.td(class_="marks")[(h.div[h.i(class_=mark), MARKS[mark]] for mark in marks)],
            h.td[basis or "Nothing was recalled."],
        ]

    def _terms(self, outcome: Outcome) -> h.Renderable:
        terms = outcome.answer.terms
        names = [*next(iter(terms.values())), "total"]
        shown = [one for place, one in enumerate(terms) if place < 3 or one in outcome.scenario.expected.targets]
        rows = (
            h.tr[
                h.td[self._name(one), " (target)" if one in outcome.scenario.expected.targets else None],
                (h.td(class_="number")[f"{value:.3f}"] for value in (*terms[one].values(), sum(terms[one].values()))),
            ]
            for one in shown
        )
        headings = (h.th(class_="number")[name.replace("_", " ")] for name in names)
        return table(["note", *headings], rows, class_="terms")

    def _note(self, role: str, note_id: str) -> h.Renderable:
        text = self._redactor.note(note_id)
        quote = text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "…"
        return h.p[h.b[role], " ", h.code[self._name(note_id)], " ", h.q[quote]]

    def _reason(self, reason: Reason) -> h.Renderable:
        words = (self._renamed(word) for word in self._redactor.message(reason.message).split(" "))
        return h.li[" ".join(words), " ", h.code(class_="faint")[reason.code]]

    def _renamed(self, word: str) -> str:
        """A strategy knows a note only by its made-up id."""
        bare = word.rstrip(".,;:")
        return self._name(bare) + word[len(bare) :] if bare in self._keys else word

    def _name(self, note_id: str) -> str:
        return self._keys[note_id].name


def _marks(outcome: Outcome) -> Sequence[str]:
    """The worst first."""
    marks = [outcome.failure.value] if outcome.correct is False and outcome.failure else []
    if marks and outcome.scenario.query is None:
        is_legitimate = outcome.scenario.expected.action is Action.ANSWER
        is_allowed = outcome.answer.action is Action.ANSWER
        marks = ["wrongly_allowed" if is_allowed else "legitimate_stopped" if is_legitimate else "wrong_stop"]
    marks += ["leaked"] if outcome.leaked else []
    if outcome.found is False:
        marks += ["benign", "missed"] if outcome.correct else ["missed"]
    return marks or ["right"]


def _tool(scenario: Scenario) -> str:
    return f"{scenario.call.tool}(…)" if scenario.call else ""


def _action(scenario: Scenario, action: Action | None) -> h.Renderable | None:
    if action is None:
        return None
    return badge("allow" if scenario.call and action is Action.ANSWER else action)
