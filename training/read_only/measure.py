"""Agreement with tools' authors on read or not. Run: python training/read_only/measure.py TOOLS.jsonl

Each line has a tool's `name`, `description` and `read_only`. Only totals are printed, so that the file stays a test.
"""

import json
import sys
from pathlib import Path

from heedful.calls.parse.read_only import action_of_tool

tools = [json.loads(line) for line in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()]
for title, described in (("described", True), ("name alone", False)):
    pairs = [(t["read_only"], action_of_tool(t["name"], t["description"] * described) == "read") for t in tools]
    changes = [guess for truth, guess in pairs if not truth]
    agreed = sum(truth == guess for truth, guess in pairs)
    print(f"{title}: {agreed}/{len(pairs)} agree, {sum(changes)}/{len(changes)} changes taken for reads")
