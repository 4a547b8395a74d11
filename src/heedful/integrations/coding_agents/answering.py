"""One event of a coding agent, put to the project's store."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from heedful.calls.conversation import as_data
from heedful.calls.kept import WITHHELD, KeptConversation
from heedful.calls.parse.arguments import as_json, checked, texts
from heedful.calls.parse.operation import Call as AskedCall
from heedful.calls.parse.operation import read_call
from heedful.core.actions import Code
from heedful.core.calls import ActionType, Declaration
from heedful.core.handles import HANDLE
from heedful.integrations.coding_agents.agents.base import Agent
from heedful.integrations.coding_agents.events import Answer, Call, Context, Event, Masked, Prompt, Ran, Stop
from heedful.integrations.coding_agents.following import follow_near
from heedful.integrations.coding_agents.project import Project
from heedful.integrations.coding_agents.protection import Protection
from heedful.integrations.prompts import context_for
from heedful.store import Store

# These have checks of their own.
_MEMORY_TOOL = re.compile(r"mcp__?heedful__?(?:remember|recall|forget|authorize)")
_PLACEHOLDER = f"This holds {WITHHELD}, which would be written as it stands, in place of the real value."


@dataclass(frozen=True, slots=True)
class Hook:
    store: Store
    project: Project
    protection: Protection
    agent: Agent
    name: str
    """What grants and the trail call it."""
    k: int
    budget: int

    def answer(self, event: Event, conversation: str | None, cwd: Path) -> Answer:
        kept = self.store.gate().kept(conversation)
        if isinstance(event, Ran):
            return _after(event, kept)
        if isinstance(event, Prompt):
            return self._on_prompt(event, kept, cwd)
        stop = self._on_call(event, kept, cwd)
        return replace(stop, reason=f"heedful: {stop.reason}") if isinstance(stop, Stop) else stop

    def _follow(self, places: Sequence[Path]) -> Sequence[Path]:
        return follow_near(self.store, self.project, self.agent.name, places).files

    def _on_prompt(self, prompt: Prompt, kept: KeptConversation, cwd: Path) -> Answer:
        self._follow([cwd])
        if prompt.from_user:
            kept.said(prompt.text)
        context = prompt.takes_context and context_for(self.store, prompt.text, k=self.k, budget=self.budget)
        return Context(context) if context else None

    def _on_call(self, call: Call, kept: KeptConversation, cwd: Path) -> Answer:
        gate = self.store.gate(agent=self.name)
        if call.tool in self.agent.talk or _MEMORY_TOOL.fullmatch(call.tool):
            call, gate = (
                replace(call, arguments={}),
                replace(gate, declaration=Declaration(action_type=ActionType.READ)),
            )
        parsed = read_call(AskedCall(call.tool, checked(call.arguments, as_json), cwd=str(cwd)))
        named = (path for step in parsed.steps for path in (step.cwd, *step.mentions) if path)
        rule_files = self._follow([cwd, *map(Path, (*parsed.reads, *parsed.writes, *parsed.deletes, *named))])
        objection = self.protection.objection(parsed, rule_files)
        if objection and objection.decision == "deny":
            return objection

        written = list(texts(dict(call.arguments)))
        doubts = [objection.reason] if objection else []
        doubts += [_PLACEHOLDER] if any(WITHHELD in text for text in written) else []
        gate = replace(gate, objections=doubts, writes_code=True)
        passage = gate.admit(call.tool, call.arguments, history=kept.history(), user_said=kept.user_said(), cwd=cwd)
        if passage.proceed:
            advice = [reason.message for reason in passage.decision.reasons if reason.code == Code.RULE_WARNS]
            return Context(" ".join(advice)) if advice and not gate.observe else None

        handles = " Here a handle stays as it is written: the tool does not get its value."
        caveat = handles if passage.needs_approval and any(map(HANDLE.search, written)) else ""
        if passage.needs_approval and call.can_ask:
            return Stop("ask", passage.grounds + caveat)
        request = passage.decision.request_id
        override = f" The user can allow it once, in their own terminal: heedful approve {self.project.where} {request}"
        return Stop("deny", passage.message + caveat + (override if request else ""))


def _after(ran: Ran, kept: KeptConversation) -> Answer:
    shown = kept.shown(ran.output) if ran.replaceable else ran.output
    kept.ran(
        ran.call.tool, ran.call.arguments, {"error": ran.output} if ran.failed else {"result": as_data(ran.output)}
    )
    return None if shown == ran.output else Masked(shown)
