"""The agents that the hook serves. To add one, write its translation and give it a place here."""

from heedful.integrations.coding_agents.agents.base import Agent, Json
from heedful.integrations.coding_agents.agents.claude_code import ClaudeCode
from heedful.integrations.coding_agents.agents.codex import Codex
from heedful.integrations.coding_agents.agents.cursor import Cursor
from heedful.integrations.coding_agents.agents.gemini import Gemini

AGENTS: dict[str, Agent] = {agent.name: agent for agent in (ClaudeCode(), Codex(), Gemini(), Cursor())}


def sender(raw: Json, named: str | None) -> Agent:
    """Cursor also runs the hooks that were installed for Claude Code, whose events have no mark of their own."""
    if named and not AGENTS["cursor"].sent(raw):
        return AGENTS[named]
    return next(agent for agent in reversed(AGENTS.values()) if agent.sent(raw))
