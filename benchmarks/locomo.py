"""The LoCoMo conversations (Maharana and others, 2024), one to a line: `name`, `turns` and `questions`."""

import json
from datetime import datetime
from pathlib import Path

CLEARANCE = ("personal", "health")


def read(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def records(conversation: dict) -> list[dict]:
    """Each sitting is a thread."""
    return [
        {
            "id": turn["id"],
            "text": turn["text"],
            "thread": turn["id"].partition(":")[0],
            "at": datetime.strptime(turn["when"], "%I:%M %p on %d %B, %Y"),
        }
        for turn in conversation["turns"]
    ]


def share_found(question: dict, found: list[str]) -> float:
    return len(set(question["evidence"]) & set(found)) / len(set(question["evidence"]))
