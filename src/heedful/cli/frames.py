"""How a reconciliation and a frame's timeline are shown to a person."""

from heedful.cli.output import say
from heedful.core.frames import FrameStep, FrameTimeline, Reconciliation, Relationship, Resolution
from heedful.frames.decide import when

_WIDEST = 120


def show_reconciliation(one: Reconciliation) -> None:
    unresolved = "" if one.resolves or one.relationship is Relationship.CORRESPONDENCE else ", does not resolve"
    said = f"  (by {one.authority}{unresolved})"
    say((f"{one.id}  {one.at.date()}  ", "dim"), f"{one.a} ", (one.relationship, "bold"), f" {one.b}", (said, "yellow"))


def show_timeline(timeline: FrameTimeline) -> None:
    found = timeline.frame
    say((found.action, "bold"), f"  {found.memory_id}, in project {found.project}")
    say(f"  {timeline.explanation}\n")
    width = max(len(when(at)) for at in (timeline.as_of, *(step.at for step in timeline.steps)))
    past = [step for step in timeline.steps if step.at <= timeline.as_of]
    for step in past:
        _show_step(step, width, "")
    say((f"{when(timeline.as_of):<{width}}  {'as of':<12}  {found.hint}: {found.action}", "bold"))
    for step in timeline.steps[len(past) :]:
        _show_step(step, width, "dim")


def _show_step(step: FrameStep, width: int, style: str) -> None:
    date = (f"{when(step.at):<{width}}  ", "dim")
    if step.resolution is None:
        message = step.message if len(step.message) <= _WIDEST else step.message[:_WIDEST].rsplit(" ", 1)[0] + "…"
        say(date, (f"{step.kind:<12}  {message}", style))
    else:
        colour = "green" if step.resolution is Resolution.RESOLVED else "yellow"
        say(date, (f"{step.kind:<12}  {step.message} ", style), (f"({step.resolution})", colour))
