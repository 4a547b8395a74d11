"""Gemini CLI: geminicli.com/docs/hooks/reference and /docs/cli/gemini-md."""

from collections.abc import Sequence
from pathlib import Path

from heedful.integrations.coding_agents.agents.base import (
    Agent,
    Json,
    bad_event,
    call_in,
    grouped,
    home,
    in_place_of_output,
    prompt_in,
    setting,
    shell_line,
    specific,
)
from heedful.integrations.coding_agents.events import Answer, Context, Event, Masked, Ran, Stop
from heedful.integrations.coding_agents.rule_files import RuleFile, Tree, with_imports


class Gemini(Agent):
    name = "gemini"
    title = "Gemini CLI"
    signs = (".gemini", "GEMINI.md")
    settings_name = ".gemini/settings.json"
    to_finish = "Start it in the project's root, and trust that folder. Otherwise it skips the hook."
    talk = frozenset(
        {
            "write_todos",
            "update_topic",
            "invoke_agent",
            "activate_skill",
            "ask_user",
            "enter_plan_mode",
            "exit_plan_mode",
        }
    )

    def sent(self, raw: Json) -> bool:
        return raw["hook_event_name"] in ("BeforeTool", "AfterTool", "BeforeAgent")

    def read(self, raw: Json) -> Event | None:
        match raw["hook_event_name"], raw.get("tool_response"):
            case "BeforeTool", _:
                # It has an undocumented `ask`, which overrides the user's own denials and ends a headless run.
                return call_in(raw)
            case "AfterTool", dict(response):
                return Ran(call_in(raw), response.get("llmContent"), failed=bool(response.get("error")))
            case "AfterTool", _:
                raise bad_event()
            case "BeforeAgent", _:
                return prompt_in(raw)
        return None

    def write(self, raw: Json, answer: Answer) -> Json | None:
        match answer:
            case Stop(_, reason):
                return {"decision": "deny", "reason": reason}
            case Context(text) if raw["hook_event_name"] == "BeforeAgent":
                return specific(raw, additionalContext=text)
            case Masked(output):
                return {"decision": "deny", "reason": in_place_of_output(output)}
        return None

    def settings(self, command: Sequence[str], seconds: int, *, windows: bool) -> Json:
        line = shell_line(command, windows=windows)
        hook = {"name": "heedful", "type": "command", "command": line, "timeout": seconds * 1000}
        return grouped(hook, tools=("BeforeTool", "AfterTool"), prompts="BeforeAgent")

    def controls(self, root: Path) -> list[Path]:
        user = _user_folder()
        return [root / self.settings_name, user / "settings.json", user / "trustedFolders.json"]

    def rule_files(self, tree: Tree) -> list[RuleFile]:
        names = _names(tree.root)
        files = [tree.file(_user_folder() / name) for name in names]
        for folder in (*tree.above(past_repository=False), *tree.subfolders):
            files += [tree.file(folder / name, folder) for name in names]
        return with_imports(files, tree.root)


def _names(root: Path) -> list[str]:
    chosen = (setting(folder / "settings.json", "context", "fileName") for folder in (root / ".gemini", _user_folder()))
    names: object = next(filter(None, chosen), [])
    return [name for name in (*(names if isinstance(names, list) else [names]), "GEMINI.md") if isinstance(name, str)]


def _user_folder() -> Path:
    return home("GEMINI_CLI_HOME", "~") / ".gemini"
