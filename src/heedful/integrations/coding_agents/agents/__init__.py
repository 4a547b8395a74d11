"""The agents that the hook serves. To add one, write its translation and give it a place here."""

from heedful.integrations.coding_agents.agents.base import Agent
from heedful.integrations.coding_agents.agents.claude_code import ClaudeCode
from heedful.integrations.coding_agents.agents.codex import Codex
from heedful.integrations.coding_agents.agents.cursor import Cursor
from heedful.integrations.coding_agents.agents.gemini import Gemini

AGENTS: dict[str, Agent] = {agent.name: agent for agent in (ClaudeCode(), Codex(), Gemini(), Cursor())}
