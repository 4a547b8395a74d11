"""One event of a coding agent, put to the project's store."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from heedful.calls.conversation import as_data
from heedful.calls.gate import Passage, ToolGate
from heedful.calls.kept import WITHHELD, KeptConversation
from heedful.calls.parse.arguments import MAX_CHARACTERS, as_json, checked, texts
from heedful.calls.parse.operation import Call as AskedCall
from heedful.calls.parse.operation import read_call
from heedful.calls.parse.parsed import ParsedCall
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
_LONGEST_CONTENT = MAX_CHARACTERS // 3
_HANDLES = " Here a handle stays as it is written: the tool does not get its value."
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
        gate = replace(self.store.gate(agent=self.name), writes_code=True)
        if call.tool in self.agent.talk or _MEMORY_TOOL.fullmatch(call.tool):
            call, gate = (
                replace(call, arguments={}),
                replace(gate, declaration=Declaration(action_type=ActionType.READ)),
            )
        arguments = _within_limit(call, gate)
        parsed = _parsed(call.tool, arguments, cwd)
        named = (path for step in parsed.steps for path in (step.cwd, *step.mentions) if path)
        rule_files = self._follow([cwd, *map(Path, (*parsed.reads, *parsed.writes, *parsed.deletes, *named))])
        objection = self.protection.objection(parsed, rule_files)
        if objection and objection.decision == "deny":
            return objection

        doubts = [objection.reason] if objection else []
        doubts += [_PLACEHOLDER] if any(WITHHELD in text for text in texts(dict(call.arguments))) else []
        gate = replace(gate, objections=doubts)
        passage = gate.admit(call.tool, arguments, history=kept.history(), user_said=kept.user_said(), cwd=cwd)
        if not passage.proceed:
            return self._stop(call, passage)
        advice = [reason.message for reason in passage.decision.reasons if reason.code == Code.RULE_WARNS]
        return Context(" ".join(advice)) if advice and not gate.observe else None

    def _stop(self, call: Call, passage: Passage) -> Stop:
        caveat = _HANDLES if passage.needs_approval and any(map(HANDLE.search, texts(dict(call.arguments)))) else ""
        if passage.needs_approval and call.can_ask:
            return Stop("ask", passage.grounds + caveat)
        request = passage.decision.request_id
        override = f" The user can allow it once, in their own terminal: heedful approve {self.project.where} {request}"
        return Stop("deny", passage.message + caveat + (override if request else ""))


def _parsed(tool: str, arguments: Mapping[str, Any], cwd: Path | None) -> ParsedCall:
    return read_call(AskedCall(tool, checked(arguments, as_json), cwd=str(cwd) if cwd else None))


def _within_limit(call: Call, gate: ToolGate) -> Mapping[str, Any]:
    """A file's content that is too long to check whole is unknown to triggers. Its lines with a secret still count."""
    long = {
        name: text for name, text in call.arguments.items() if isinstance(text, str) and len(text) > _LONGEST_CONTENT
    }
    if not long or not long.keys() <= {
        *_parsed(call.tool, {**call.arguments, **dict.fromkeys(long, "…")}, None).content_keys
    }:
        return call.arguments
    written = "\n".join(long.values())
    untouched = set(gate.mask(written).split("\n"))
    secret = "\n".join(line for line in written.split("\n") if line not in untouched or HANDLE.search(line))
    return {name: one for name, one in call.arguments.items() if name not in long} | (
        {"text": secret} if secret else {}
    )


def _after(ran: Ran, kept: KeptConversation) -> Answer:
    shown = kept.shown(ran.output) if ran.replaceable else ran.output
    kept.ran(
        ran.call.tool, ran.call.arguments, {"error": ran.output} if ran.failed else {"result": as_data(ran.output)}
    )
    return None if shown == ran.output else Masked(shown)
