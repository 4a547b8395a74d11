"""The files that govern the proxy: followed as a person edits them, and kept from the server's own tools."""

import threading
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from heedful import formats
from heedful.calls.gate import ToolGate
from heedful.calls.parse.arguments import checked
from heedful.calls.parse.operation import Call, read_call
from heedful.core.errors import InputError, RefusedError, StoreError
from heedful.core.imports import Imported
from heedful.integrations.coding_agents.protection import Protection
from heedful.store import Store


class Governed:
    def __init__(
        self,
        store: Store,
        agent: str | None,
        rules: Sequence[Path],
        settings: Sequence[Path],
        commands: Collection[str],
        folder: Path | None,
    ) -> None:
        """`folder` is where the server starts relative paths from."""
        self.gate = store.gate(agent=agent)
        self._store, self._rules, self._cwd = store, rules, None if folder is None else str(folder)
        files = [
            Path(f"{file}{end}").absolute() for end in ("", "-wal", "-shm", "-journal") if (file := store.place().file)
        ]
        self._protection = Protection(files, settings, rules, commands)
        self._stamps: list[object] = []
        self._lock = threading.Lock()

    def follow(self) -> Imported | None:
        """Import the rules if their files have changed. One that has vanished is an error, and not an empty file."""
        with self._lock:
            if (stamps := list(map(_stamp, self._rules))) == self._stamps:
                return None
            found = formats.read(self._rules, format="markdown")
            imported = self._store.import_records(found, sync=True, ignore_owners=True)
            self._stamps = stamps
            return imported

    def gate_for(self, tool: str, arguments: Mapping[str, Any]) -> ToolGate:
        """Raises RefusedError for a call that would reach the store or change heedful's settings."""
        try:
            self.follow()
        except InputError as error:
            raise StoreError(str(error)) from None  # It is no mistake of the model's.
        objection = None
        with suppress(InputError):  # The gate has the word on arguments that cannot be read.
            objection = self._protection.objection(read_call(Call(tool, checked(arguments), cwd=self._cwd)), ())
        if objection and objection.decision == "deny" and not self.gate.observe:
            raise RefusedError(objection.reason)
        return replace(self.gate, objections=[objection.reason]) if objection else self.gate


def _stamp(path: Path) -> object:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns
