"""What the hook must know of an agent, and what several agents have in common."""

import json
import os
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from heedful.core.errors import InputError
from heedful.integrations.coding_agents.events import Answer, Call, Event, Prompt
from heedful.integrations.coding_agents.rule_files import RuleFile, Tree

Json = dict[str, Any]

BLOCKING = 2
"""Every agent takes this exit status for a refusal."""
# Gemini CLI allows comments in its settings.
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


class Agent(ABC):
    name: str
    """As the command line takes it, and as grants and the trail know it."""
    title: str
    signs: tuple[str, ...]
    """Files and folders which show that a project uses it."""
    settings_name: str
    """The file in a project that the hook is installed in."""
    to_finish: str
    """What the user must still do after installing."""
    talk: Collection[str]
    """Its tools whose arguments are only words, for the user or a subagent. A subagent's own calls come to the hook."""

    @abstractmethod
    def sent(self, raw: Json) -> bool:
        """Whether an event looks like one of its own."""

    @abstractmethod
    def read(self, raw: Json) -> Event | None:
        """None for a kind of event that the hook leaves alone."""

    @abstractmethod
    def write(self, raw: Json, answer: Answer) -> Json | None: ...

    @abstractmethod
    def settings(self, command: Sequence[str], seconds: int, *, windows: bool) -> Json:
        """What to merge into its settings, so that it runs this command and stops if that fails."""

    @abstractmethod
    def rule_files(self, tree: Tree) -> list[RuleFile]:
        """Those that it loads, and those that it would load if they existed."""

    @abstractmethod
    def controls(self, root: Path) -> list[Path]:
        """Every file by which its hooks can be changed or switched off."""

    def conversation(self, raw: Json) -> object:
        return raw.get("session_id")

    def folder(self, raw: Json) -> object:
        return raw.get("cwd")


def bad_event() -> InputError:
    return InputError("The input must be a JSON object with hook_event_name, and tool_name and tool_input, or prompt.")


def call_in(raw: Json, *, can_ask: bool = False) -> Call:
    match raw:
        case {"tool_name": str(tool), "tool_input": dict(arguments)}:
            return Call(tool, arguments, can_ask)
    raise bad_event()


def prompt_in(raw: Json, **known: bool) -> Prompt:
    if not isinstance(raw.get("prompt"), str):
        raise bad_event()
    return Prompt(raw["prompt"], **known)


def specific(raw: Json, **fields: object) -> Json:
    return {"hookSpecificOutput": {"hookEventName": raw["hook_event_name"], **fields}}


def in_place_of_output(output: object) -> str:
    """For an agent that replaces an output only by refusing it, which the model must not take for a failure."""
    text = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)
    return f"heedful: The call ran. This is its output, with secrets masked.\n{text}"


def grouped(hook: Json, *, tools: Sequence[str], prompts: str) -> Json:
    return {"hooks": {**{name: [{"matcher": "*", "hooks": [hook]}] for name in tools}, prompts: [{"hooks": [hook]}]}}


def shell_line(command: Sequence[str], *, windows: bool) -> str:
    """For sh or, on Windows, PowerShell. It blocks even if the program is gone."""
    if not windows:
        return f"{shlex.join(command)} || exit {BLOCKING}"
    # PowerShell takes curly quotes for quotes too.
    quoted = ("'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'" for word in command)
    return f"& {' '.join(quoted)}; if (-not $?) {{ exit {BLOCKING} }}"


def home(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def setting(file: Path, *keys: str) -> Any:
    """A value from an agent's own settings, or None. If they are broken, the agent is the one to say so."""
    try:
        value = json.loads(_STRING_OR_COMMENT.sub(r"\1", file.read_text("utf-8-sig")))
    except (OSError, ValueError, RecursionError):
        return None
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value
