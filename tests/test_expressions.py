"""Before 3.11.5, Python matches a group wrongly under a possessive repeat. Debian 12 has 3.11.2."""

import re
from pathlib import Path

import heedful

POSSESSIVE_GROUP = re.compile(r"(?:(?<!\\)\)|\{[\w.]*[A-Z]\w*\})(?:[*+?]|\{+\d*,?\d*\}+)\+")


def test_no_group_is_repeated_possessively():
    """Write `(?>(?:ab)*)` for `(?:ab)*+`. They mean the same."""
    found = [
        f"{path.name}:{number}"
        for path in Path(heedful.__file__).parent.rglob("*.py")
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        if POSSESSIVE_GROUP.search(line)
    ]
    assert found == []
    assert all(map(POSSESSIVE_GROUP.search, ["(?:ab)*+", "(a|b){{0,8}}+", "{_NAME}++"]))
