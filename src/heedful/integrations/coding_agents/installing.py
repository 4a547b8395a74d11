"""Putting the hook into an agent's settings and taking it out, with all else in them kept."""

import json
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from heedful.core.encodings import UNICODE, decoded
from heedful.core.errors import InputError
from heedful.integrations.coding_agents.agents.base import Json

_OURS = re.compile(r"""(?:^|[\s/\\'"])heedful(?:\.exe)?['"]?\s+['"]?hook(?:['"\s]|$)""")
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class SettingsFile:
    path: Path
    text: str
    """As it was read. Empty if there is no such file."""
    content: Json

    @property
    def has_hook(self) -> bool:
        return self._without_ours() != self.content

    def install(self, settings: Json) -> None:
        others = self._without_ours()
        hooks = dict(others.get("hooks", {}))
        for event, entries in settings["hooks"].items():
            hooks[event] = [*hooks.get(event, ()), *entries]
        self._save(others | {name: value for name, value in settings.items() if name not in others} | {"hooks": hooks})

    def uninstall(self) -> None:
        self._save(self._without_ours())

    def _without_ours(self) -> Json:
        """A list or a table that held only the hook goes with it."""
        before = self.content.get("hooks", {})
        hooks = {event: _others(one) if isinstance(one, list) else one for event, one in before.items()}
        hooks = {event: one for event, one in hooks.items() if one or one == before[event]}
        if hooks == before:
            return self.content
        return self.content | {"hooks": hooks} if hooks else {k: v for k, v in self.content.items() if k != "hooks"}

    def _save(self, content: Json) -> None:
        if content == self.content:
            return
        indent = _INDENT.search(self.text)
        text = json.dumps(content, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
        # The agent watches this file, and must never see half of it. It may be a link into a folder of dotfiles.
        real = Path(os.path.realpath(self.path))
        draft = real.with_name(f"{real.name}.{os.getpid()}.new")
        try:
            real.parent.mkdir(parents=True, exist_ok=True)
            draft.touch()
            if real.exists():
                shutil.copymode(real, draft)
            draft.write_text(text, "utf-8", "backslashreplace", newline="\r\n" if "\r\n" in self.text else "\n")
            draft.replace(real)
        except OSError as error:
            if os.path.exists(draft):  # noqa: PTH110
                draft.unlink()
            raise InputError(f"Cannot write {self.path}: {error.strerror}. Check its permissions.") from None


def read_settings(path: Path, events: list[str]) -> SettingsFile:
    def refusal(cause: str) -> InputError:
        cure = "Mend it, or merge in what `heedful hook --settings` prints by hand"
        return InputError(f"{path} {cause}. Nothing was changed. {cure}.")

    def without_repeats(pairs: list[tuple[str, Any]]) -> Json:
        if len(dict(pairs)) < len(pairs):
            raise refusal("has a key twice, and one of them would be lost")
        return dict(pairs)

    try:
        found = decoded(path.read_bytes(), UNICODE) if path.exists() else ""
        if found is None:
            raise refusal("is not UTF-8 text")
        text = str(found)
        content = json.loads(text, object_pairs_hook=without_repeats) if text.strip() else {}
    except OSError as error:
        raise refusal(f"cannot be read ({error.strerror})") from None
    except json.JSONDecodeError as error:
        raise refusal(f"is broken, or has a comment that would be lost, at line {error.lineno}") from None
    except RecursionError:
        raise refusal("nests too deeply") from None
    hooks = content.get("hooks", {}) if isinstance(content, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in events):
        raise refusal('is not an object whose "hooks" hold a list for each event')
    return SettingsFile(path, text, content)


def _others(entries: list[Any]) -> list[Any]:
    kept = []
    for entry in entries:
        if isinstance(entry, dict) and isinstance(group := entry.get("hooks"), list) and group:
            kept += [entry | {"hooks": others}] if (others := _others(group)) else []
        elif not (isinstance(entry, dict) and _is_ours(entry)):
            kept.append(entry)
    return kept


def _is_ours(hook: Json) -> bool:
    arguments = hook["args"] if isinstance(hook.get("args"), list) else []
    return bool(_OURS.search(" ".join(map(str, [hook.get("command"), *arguments]))))
