"""Keeping a namespace in step with rule files, at next to no cost while they are unchanged."""

import json
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from heedful.backends.tables import meta, versions
from heedful.core.imports import Imported, Origin
from heedful.store import Store


def follow(store: Store, project: Path, files: Sequence[Path]) -> Imported | None:
    """Import the files if they have changed since the last time. The notes of one that is gone are retracted."""
    scope = store._scope
    backend, key = scope.parts.backend, f"followed {scope.parts.digest(scope.own + project.as_uri())}"
    contents = {str(file): scope.parts.digest(file.read_bytes().hex()) for file in files if file.is_file()}

    def born() -> int | None:
        # It changes when the namespace is erased, and the rules with it.
        with backend.read() as transaction:
            version = versions.current(transaction, [scope.own]).get(scope.own)
        return version.born if version else None

    with backend.read() as transaction:
        before = json.loads(meta.get(transaction, key) or '{"files": {}}')
    if contents == before["files"] and (not contents or before["born"] == born()):
        return None

    from heedful import formats

    found = formats.read([*contents], format="markdown")
    gone = [Origin(path, path, "missing") for path in before["files"] if path not in contents]
    imported = store.import_records(chain(found, gone), sync=True, ignore_owners=True)
    after = json.dumps({"files": contents, "born": born()})
    with backend.write() as transaction:
        meta.put(transaction, key, after)
    return imported
