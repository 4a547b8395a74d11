"""What is not read as a note is still scanned."""

import io
import json
import sqlite3
from contextlib import closing

import pytest

from heedful import auditing, formats
from heedful.formats import strings


def letta(**more):
    agent = {"name": "desk", "messages": [{"content": "Hello"}], "llm_config": {"max_tokens": 4096}} | more
    return {"agents": [agent], "blocks": [{"label": "human", "value": "Takes oat milk"}]}


FILES = {
    "variable.af": lambda t: letta(tool_exec_environment_variables=[{"key": "GITHUB", "value": t}]),
    "source.af": lambda t: letta() | {"tools": [{"source_code": f'def push():\n    return go("{t}")\n'}]},
    "call.af": lambda t: letta(messages=[{"content": "", "tool_calls": [{"arguments": json.dumps({"a": t})}]}]),
    "twice.af": lambda t: json.dumps(letta(system=f"Use {t}")),
    "mcp.jsonl": lambda t: {"type": "entity", "name": "Ana", "observations": ["Takes oat milk"], "seen": t},
    "langgraph.json": lambda t: [{"namespace": ["a"], "key": "k", "value": {"text": "Takes oat milk"}, "via": t}],
    "paging.json": lambda t: {"next": f"/page?t={t}", "results": [{"id": "1", "memory": "Takes oat milk"}]},
}


def secrets_of(file, value):
    report = auditing.audit(formats.read(file))
    assert value not in str(report.to_dict())
    return [one for one in report.findings if one.check == "secret"]


@pytest.mark.parametrize("name", FILES)
def test_a_token_beside_the_notes_is_reported_once(tmp_path, token, name):
    (file := tmp_path / name).write_text(json.dumps(FILES[name](token)))
    assert len(secrets_of(file, token)) == 1
    file.write_text(json.dumps(FILES[name]("nothing")))
    assert secrets_of(file, token) == []


@pytest.mark.parametrize("block", [1, 7, 1 << 20])
def test_a_password_is_known_by_its_name_and_found_by_its_line(tmp_path, monkeypatch, block):
    monkeypatch.setattr(strings, "_BLOCK", block)
    agent = letta(system='Say "hi" \\', secrets=[{"value": "Tr0ub4dor-77", "key": "DB_PASSWORD"}])
    (file := tmp_path / "agent.af").write_text(text := json.dumps(agent, indent=2, sort_keys=block == 1))
    (found,) = secrets_of(file, "Tr0ub4dor-77")
    assert "Tr0ub4dor-77" in text.splitlines()[found.note.line - 1] and "outside the records" in found.message


def test_a_databases_other_tables_and_a_tables_header_are_scanned(tmp_path, token):
    with closing(sqlite3.connect(file := tmp_path / "store.db")) as connection, connection:
        connection.execute("CREATE TABLE store (prefix, key, value)")
        connection.execute('CREATE TABLE "my ""own""" (settings)')
        connection.execute('INSERT INTO "my ""own""" VALUES (?)', (json.dumps({"ci": token}),))
    assert len(secrets_of(file, token)) == 1
    (file := tmp_path / "notes.csv").write_text(f"text,{token}\nTakes oat milk,\n")
    assert len(secrets_of(file, token)) == 1


def test_a_pipe_is_scanned_too(token, cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(letta(system=token)).encode())))
    assert cli("audit", "-", "--fail-on", "critical").status == 1
