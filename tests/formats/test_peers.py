"""Other stores' files. Those of mem0 and LangGraph are written by the libraries themselves."""

import json
import subprocess
import sys
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path

import pytest

import heedful


@pytest.fixture(scope="module")
def written(tmp_path_factory, token):
    if not (find_spec("mem0") and find_spec("sqlite_vec")):
        pytest.skip("needs mem0 and LangGraph, from the peers dependency group")
    folder = tmp_path_factory.mktemp("peers")
    script = Path(__file__).with_name("write_with_peers.py")
    ran = subprocess.run([sys.executable, script, folder, token], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return folder


@pytest.mark.parametrize("name", ["mem0-ana.json", "mem0-printed.txt"])
def test_a_mem0_dump_keeps_its_owner_ids_times_and_metadata(cli, path, written, name):
    assert list(cli("import", written / name, "--json").json["files"].values()) == ["mem0"]
    rows = {row["memory"]: row for row in json.loads((written / "mem0-ana.json").read_text())["results"]}
    with heedful.open(path, namespace="ana") as store:
        notes = {text: store.get(row["id"]) for text, row in rows.items()}
    assert notes["Lives in Malmö"].at == datetime.fromisoformat(rows["Lives in Malmö"]["updated_at"])
    assert notes["Takes oat milk"].metadata.items() >= {"topic": "food", "weight": 2}.items()
    assert notes["Parks on level three"].status == "expired"


def test_a_dump_cut_at_mem0s_default_is_noticed(cli, written):
    assert "top_k" in cli("import", written / "mem0-bo.json", "--dry-run").err


def test_what_mem0_deleted_is_audited_but_not_imported(cli, path, written, token):
    before = sorted(written.iterdir()), (written / "history.db").read_bytes()
    ran = cli("audit", written / "history.db", "--json")
    (secret,) = (one for one in ran.json["findings"] if one["check"] == "secret")
    assert "deleted, but still in the file" in secret["message"]
    assert token not in ran.out

    skipped = cli("import", written / "history.db", "--json").json["why"]["skipped"]
    assert skipped == {"deleted, but still in the file": 1, "replaced, but still in the file": 1}
    assert (sorted(written.iterdir()), (written / "history.db").read_bytes()) == before


@pytest.mark.parametrize("name", ["langgraph.db", "langgraph.json"])
def test_langgraph(cli, path, written, token, name):
    assert cli("import", written / name, "--json").json["namespaces"] == {"memories/ana": 1, "memories/bo": 2}
    with heedful.open(path, namespace=("memories", "bo")) as store:
        assert store.get("k1").text == "Cycles to work"
        assert token in map(store.reveal, store.get("k2").handles)
        assert store.namespace(("memories", "ana")).get("k1").metadata["topic"] == "food"
    assert cli("import", written / name, "--json").json["stored"] == 0


def test_mem0s_history_says_that_it_knows_of_no_expiry(cli, written):
    assert "expired ones are read as live" in cli("import", written / "history.db", "--dry-run").err


def test_a_status_in_a_users_own_metadata_ends_nothing(cli, tmp_path):
    row = {"id": "m1", "memory": "Ticket 88 was about the lift", "metadata": {"status": "deleted"}}
    (tmp_path / "dump.json").write_text(json.dumps({"results": [row]}))
    cli("import", tmp_path / "dump.json")
    assert [note["metadata"] for note in cli("recall", "the lift", "--json").json["evidence"]] == [row["metadata"]]


def test_mem0_platform_pages(cli, path, tmp_path):
    rows = [
        {"id": "m1", "memory": "Lives in Porto", "user_id": "ana", "replaced_by": "m2"},
        {"id": "m2", "memory": "Lives in Malmö", "user_id": "ana", "replaced_by": None, "categories": ["home"]},
    ]
    (tmp_path / "page.json").write_text(json.dumps({"count": 9, "next": "?page=2", "previous": None, "results": rows}))
    assert "2 of 9 memories" in cli("import", tmp_path / "page.json").err
    with heedful.open(path, namespace="ana") as store:
        assert [note.id for note in store.recall("Lives in which city?").evidence] == ["m2"]


def test_the_mcp_servers_graph(texts):
    graph = (
        '{"type":"entity","name":"Ana_Reis","entityType":"person","observations":["Takes oat milk","Cycles"]}\n'
        '{"type":"relation","from":"Ana_Reis","to":"Brightwell","relationType":"works_at"}'
    )
    assert texts("memory.json", graph) == [
        "Ana Reis: Takes oat milk",
        "Ana Reis: Cycles",
        "Ana Reis works at Brightwell",
    ]


def test_a_letta_agent_file_that_was_encoded_twice(texts):
    agent = {"agents": [{"id": "agent-0"}], "blocks": [{"id": "block-0", "label": "human", "value": "Takes oat milk"}]}
    assert texts("aide.af", json.dumps(json.dumps(agent))) == ["Takes oat milk"]
