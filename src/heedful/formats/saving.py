"""Writing files that may hold secrets."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from heedful.core.errors import InputError


def write_lines(lines: Iterable[Mapping[str, Any]], stream: TextIO) -> None:
    for line in lines:
        # Some readers split lines at these too, and a terminal acts on the first group.
        stream.write(json.dumps(line, ensure_ascii=False).translate(_ESCAPED) + "\n")


_ESCAPED = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), 0x2028, 0x2029)}


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    """A file that only its owner can read, and that gets its name once it is whole."""
    target = Path(path).expanduser()
    try:
        if target.exists() and not target.is_file():
            # A device or a pipe, which must not be replaced.
            with target.open("w", encoding="utf-8", newline="") as stream:
                yield stream
            return
        target = target.resolve()
        with tempfile.TemporaryDirectory(prefix=".heedful-partial-", dir=target.parent) as folder:
            partial = Path(folder, target.name)
            partial.touch(mode=0o600)
            with partial.open("w", encoding="utf-8", newline="") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name a file in a folder you can write to.") from None
