"""Claude Code's events, put to the store, and the answers in its own terms."""

import re
from collections.abc import Mapping
from typing import Any

from heedful.calls.gate import ToolGate
from heedful.calls.parse.arguments import texts
from heedful.core.actions import Code
from heedful.core.handles import HANDLE
from heedful.integrations.claude_code.protection import Objection
from heedful.integrations.prompts import context_for
from heedful.store import Store

Answer = dict[str, Any]

# They act on nothing: a subagent's own calls come to the hook, and the memory tools have their own checks.
_TALK = re.compile(
    r"Task|Agent|Task(Create|Get|List|Update)|TodoWrite|AskUserQuestion|E(nter|xit)PlanMode|ToolSearch"
    r"|mcp__heedful__(remember|recall|forget|authorize)"
)
_FILE_WRITERS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_FILE_KEYS = ("file_path", "notebook_path")


def on_prompt(store: Store, prompt: str, *, k: int, budget: int) -> Answer | None:
    context = context_for(store, prompt, k=k, budget=budget)
    return _answer("UserPromptSubmit", additionalContext=context) if context else None


def on_call(
    gate: ToolGate, tool: str, given: Mapping[str, Any], objection: Objection | None, approve_command: str
) -> Answer | None:
    """It never says `allow`, which would skip the user's own permissions."""
    if _TALK.fullmatch(tool):
        return None
    arguments = _what_counts(gate, tool, given)
    passage = gate.admit(tool, arguments)
    if passage.needs_approval:
        reasons = [passage.grounds, *([objection.reason] if objection else [])]
        if any(map(HANDLE.search, texts(dict(given)))):
            reasons.append("Here a handle stays as it is written: the tool does not get its value.")
        return decided(Objection("ask", " ".join(reasons)))
    if not passage.proceed:
        request = passage.decision.request_id
        override = f" The user can allow it once, in their own terminal: {approve_command} {request}" if request else ""
        return decided(Objection("deny", passage.message + override))
    if objection:
        return decided(objection)
    advice = [reason.message for reason in passage.decision.reasons if reason.code == Code.RULE_WARNS]
    return _answer("PreToolUse", additionalContext=" ".join(advice)) if advice and not gate.observe else None


def decided(objection: Objection) -> Answer:
    reason = f"heedful: {objection.reason}"
    return _answer("PreToolUse", permissionDecision=objection.decision, permissionDecisionReason=reason)


def _what_counts(gate: ToolGate, tool: str, given: Mapping[str, Any]) -> Mapping[str, Any]:
    """Neither the model's account of a command, nor code that merely mentions what a rule forbids."""
    if tool == "Bash" and "command" in given:
        return {"command": given["command"]}
    if tool not in _FILE_WRITERS:
        return given
    written = "\n".join(texts([value for key, value in given.items() if key not in _FILE_KEYS]))
    untouched = set(gate.mask(written).split("\n"))
    secret = "\n".join(line for line in written.split("\n") if line not in untouched or HANDLE.search(line))
    return {key: given[key] for key in _FILE_KEYS if key in given} | ({"content": secret} if secret else {})


def _answer(event: str, **fields: str) -> Answer:
    return {"hookSpecificOutput": {"hookEventName": event, **fields}}
