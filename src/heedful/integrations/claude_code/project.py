"""A Claude Code project: its namespace, and the files that hold its rules."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

_RULE_FILES = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_IMPORT = re.compile(r"(?<!\S)@(\S+\.md)\b")


@dataclass(frozen=True, slots=True)
class Project:
    folder: Path
    other_rule_files: Sequence[Path] = ()

    @property
    def name(self) -> str:
        """Two folders of one name must not share their rules."""
        digest = hashlib.sha256(bytes(self.folder)).hexdigest()[:6]
        return f"{re.sub(r'[^A-Za-z0-9]+', '-', self.folder.name).strip('-') or 'project'}-{digest}"

    @property
    def rules_folder(self) -> Path:
        return self.folder / ".claude" / "rules"

    def rule_files(self) -> list[Path]:
        """Those that Claude Code reads at the start, whether they exist or not, and the Markdown that they import."""
        named = [*(self.folder / name for name in _RULE_FILES), *sorted(self.rules_folder.rglob("*.md"))]
        files = list(dict.fromkeys(path.resolve() for path in (*named, *self.other_rule_files)))
        for file in files:
            files += [one for one in dict.fromkeys(self._imported_by(file)) if one not in files]
        return files

    def _imported_by(self, file: Path) -> Iterator[Path]:
        if file.is_file():
            # Dropping NULs makes the ASCII of a UTF-16 file readable.
            text = file.read_bytes().replace(b"\0", b"").decode(errors="ignore").lstrip("\ufeff")
            for name in _IMPORT.findall(_CODE.sub(" ", text)):
                if (path := (file.parent / name).resolve()).is_relative_to(self.folder):
                    yield path
