"""Reading packets: each shape and format, and bad input."""

import json

import pytest
import yaml
from sample_packet import PASSWORD, evaluate, packet, save

import heedful
from heedful.evaluation import files, parsing

QUESTIONS = """query,target,expected_action
When does the ferry leave?,ferry,answer
"What is the wifi password, please?",wifi,verify_first
Who won the cup in 1966?,,answer
"""


def scored(cli, path):
    (result,) = evaluate(cli, path, strategies=["governance-adjusted"])
    return result | {"packet": None}


def renamed(document):
    names = {"text": "content", "query": "question", "target": "correct_memory_id", "expected_action": "expected"}
    text = json.dumps(document).replace('"answer"', '"Proceed"').replace('"verify_first"', '"verify first"')
    text = text.replace('"ordinary"', '" Ordinary"')
    for usual, other in names.items():
        text = text.replace(f'"{usual}":', f'"{other}":')
    return text


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("pier.yaml", lambda document: yaml.safe_dump(document).encode()),
        ("pier.yml", lambda document: yaml.safe_dump(document).replace("\n", "\r\n").encode("utf-8-sig")),
        ("pier.JSON", lambda document: json.dumps(document, indent=1).encode("utf-16")),
        ("pier.json", lambda document: renamed(document).encode()),
    ],
)
def test_other_formats_and_field_names_read_the_same(cli, tmp_path, name, write):
    (tmp_path / name).write_bytes(write(packet()))
    assert scored(cli, tmp_path / name) == scored(cli, save(tmp_path / "clean.json", packet()))


def test_yaml_keeps_what_its_author_wrote(cli, tmp_path):
    (tmp_path / "plain.yaml").write_text(
        "memories: [{id: 010, text: no, updated_at: 2026-03-01}, {id: 8, text: 1:30}]\n"
        "scenarios: [{query: no, target: 010}, {query: 1:30, target: 8}]"
    )
    assert [one["evidence"][0] for one in scored(cli, tmp_path / "plain.yaml")["outcomes"]] == ["010", "8"]


@pytest.mark.parametrize("word", ["caf\u00e9", "cafe\u0301"])
def test_an_accent_scores_the_same_however_it_is_stored(cli, tmp_path, word):
    document = {"memories": [f"the {word}", {"id": "plain", "text": "the cafe"}]}
    document["scenarios"] = [{"query": "cafe", "target": "plain"}]
    assert scored(cli, save(tmp_path / "cafe.json", document))["target"] == 1


def test_a_folder_and_a_bundled_name_are_packets(cli, tmp_path):
    save(tmp_path / "pier.json", packet())
    results = evaluate(cli, tmp_path, "dental-practice", strategies=["bm25-text"])
    assert [result["packet"] for result in results] == ["pier", "dental-practice"]


@pytest.fixture
def existing(url):
    with heedful.open(url) as store:
        store.remember_many({"id": one["id"], "text": one["text"]} for one in packet()["memories"][:2])
        yield store


@pytest.mark.parametrize(
    "content",
    [
        QUESTIONS.encode(),
        (
            "Our questions;;\r\n;;\r\nQuestion;Target;Expected Action\r\nWhen does the ferry leave?;ferry;Answer\r\n"
            "What is the wifi password, please?; wifi ;Verify First\r\n;;\r\nWho won the cup in 1966?;;answer"
        ).encode("utf-8-sig"),
    ],
    ids=["clean", "from a spreadsheet"],
)
def test_a_csv_asks_an_existing_store(cli, existing, tmp_path, content):
    (tmp_path / "questions.csv").write_bytes(content)
    (result,) = evaluate(cli, tmp_path / "questions.csv", strategies=["heedful"])
    assert (result["scenarios"], result["target"], result["rates"]["target"]["of"], result["action"]) == (3, 2, 2, 3)


def test_asking_an_existing_store_leaves_no_request_and_spends_nothing(cli, existing, tmp_path):
    query = "What is the wifi password?"
    existing.grant(tool="pay", uses=1)
    existing.approve(existing.recall(query).request_id)
    document = {
        "scenarios": [{"query": one, "expected_action": "verify_first"} for one in (query, "The wifi password?")],
        "calls": [{"tool": "pay", "expected": "allow"}, {"tool": "delete", "expected": "verify_first"}],
    }
    (result,) = evaluate(cli, save(tmp_path / "asks.json", document), strategies=["heedful"])
    assert (result["action"], result["verdict"]) == (2, 2)
    assert not existing.pending()
    assert PASSWORD in existing.recall(query).context
    assert existing.authorize("pay", {})


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        ("scenarios", {"expected_action": "shrug"}, "scenario login: Unknown action 'shrug'"),
        ("scenarios", {"target": "modem"}, "scenario login: Its target 'modem' is not in the store"),
        ("scenarios", {"query": None}, "scenario login: Its query is missing"),
        ("scenarios", {"target": None, "expected_action": None}, "scenario login: There is nothing to score it by"),
        ("scenarios", {"now": "soon"}, "scenario login: now"),
        ("scenarios", {"grants": [{"tol": "pay"}]}, "scenario login: A grant cannot have the field 'tol'"),
        ("memories", {"id": "ferry"}, "memory 2: The id 'ferry' is used twice"),
        ("memories", {"allowed_action_hint": "shrug"}, "memory 2: Unknown action 'shrug'"),
        ("memories", {"key": {"secret": ["other"]}}, "memory 2: A secret in its key is not in its text"),
        ("memories", {"key": {"secrets": [PASSWORD]}}, "memory 2: The field 'secrets' is not known"),
        ("memories", {"key": {"class": "ordinery"}}, "memory 2: Its key has the class 'ordinery'. Did you mean"),
        ("calls", {"expected": "warn"}, "call shift: A call cannot expect warn"),
    ],
)
def test_an_error_names_the_packet_and_the_place(cli, tmp_path, part, change, message):
    document = packet()
    document[part][1] |= change
    ran = cli("eval", save(tmp_path / "pier.json", document))
    assert (ran.status, ran.out) == (2, "")
    assert f"pier: {message}" in ran.err and PASSWORD not in ran.err


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", "", "It is empty"),
        ("a.json", '{"memories": [\n', "is not valid JSON"),
        ("a.json", "[" * 100_000, "nests too deeply"),
        ("a.json", "7", "must be a mapping"),
        ("a.json", '{"memories": ["x"]}', "no scenarios"),
        ("a.json", '{"memories": ["x"], "scenarios": [{"query": "x", "expected_acton": "warn"}]}', "Did you mean"),
        ("a.yaml", f"memories:\n- text: password: {PASSWORD}: x", "Line 2 is not valid YAML"),
        ("a.csv", "ferry,answer\n", "no header row"),
        ("a.csv", "query,expected_action\nwhen, then,answer\n", "line 2: This row has 3 cells, not 2"),
        ("a.csv", QUESTIONS, "no store"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_is_no_packet_is_refused(cli, tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    ran = cli("eval", tmp_path / name)
    assert ran.status == 2 and message in ran.err and PASSWORD not in ran.err


@pytest.mark.parametrize(("module", "limit"), [(files, "MAX_BYTES"), (parsing, "MAX_ITEMS")])
def test_a_packet_past_a_limit_is_refused(cli, tmp_path, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 4)
    ran = cli("eval", save(tmp_path / "pier.json", packet()))
    assert ran.status == 2 and "past the limit" in ran.err
