"""What the hook must know of an agent."""

import json
import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from heedful.integrations.coding_agents.rule_files import RuleFile, Tree


class Agent(ABC):
    name: str
    """As `--for` takes it, and as grants and the trail know it."""
    title: str

    @abstractmethod
    def rule_files(self, tree: Tree) -> list[RuleFile]:
        """Those that it loads, and those that it would load if they existed."""


def home(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def setting(file: Path, *keys: str) -> Any:
    """A value from an agent's own settings, or None. If they are broken, the agent is the one to say so."""
    try:
        value = json.loads(file.read_bytes())
        for key in keys:
            value = value[key]
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return value
