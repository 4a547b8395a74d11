import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import heedful
from heedful import formats
from heedful.formats import spreadsheet


@pytest.fixture
def full(store, clock, token):
    # The command line goes by the real time.
    clock.now = clock.now.replace(year=2020)
    store.remember("Lives in Porto", id="home", metadata={"ci": {"key": token}})
    clock.advance(days=1)
    store.remember("Lives in Malmö", id="home")
    store.remember(f"CI uses {token}", id="ci", source="agent")
    store.remember("Never push to main", id="rule", labels={"memory_type": "policy", "allowed_action_hint": "block"})
    store.remember("Parks on level three", id="old")
    store.retract("old")
    store.remember("The office opens at nine", id="hours")
    store.relabel("hours", mark="confidential", span="nine")
    store.reconcile("home", "ci", "correspondence", authority="operator")
    store.grant(tool="refund", max_amount=50, uses=3)
    store.namespace(("acme", "ana")).remember("Takes oat milk", id="milk")
    return store


@pytest.fixture
def empty(clock):
    with heedful.open(":memory:", clock=clock) as opened:
        yield opened


def test_a_revealed_export_imports_back_whole(full, empty, cli, tmp_path, token):
    file = tmp_path / "all.jsonl"
    assert cli("export", file, "--reveal").status == 0
    assert file.stat().st_mode & 0o077 == 0
    empty.import_records(formats.read(file), with_grants=True)
    assert list(empty.export(reveal=True, everything=True)) == list(full.export(reveal=True, everything=True))
    assert empty.history("home") == full.history("home")
    assert token in map(empty.reveal, full.get("ci").handles)
    again = empty.import_records(formats.read(file), with_grants=True)
    assert (again.stored, again.grants, again.reconciliations) == (0, 0, 0)


def test_a_file_grants_nothing_unasked(full, empty, cli, tmp_path):
    cli("export", tmp_path / "all.jsonl", "--reveal")
    assert "--with-grants" in " ".join(empty.import_records(formats.read(tmp_path / "all.jsonl")).notices)
    assert full.authorize("refund", {"amount": 5}).verdict == "allow"
    assert empty.authorize("refund", {"amount": 5}).verdict == "verify_first"


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_an_export_is_masked_unless_revealed(full, cli, token, form):
    masked = cli("export", "--format", form).out
    assert "Takes oat milk" in masked
    assert token not in masked
    assert "at nine" not in masked
    assert token in cli("export", "--format", form, "--reveal").out


def test_a_masked_export_still_imports(full, empty, cli, tmp_path):
    cli("export", tmp_path / "all.jsonl")
    assert "--reveal" in empty.import_records(formats.read(tmp_path / "all.jsonl")).notices[0]
    assert (empty.get("ci").text, empty.get("rule").level) == (full.get("ci").text, "block")


def test_an_edited_export_cannot_unmask_a_secret(full, empty, tmp_path, token):
    (line,) = (one for one in full.export(reveal=True) if one.get("id") == "ci")
    line |= {"detected": [], "spans": [], "handles": [], "correction": {"cleared": ["credential"]}}
    (tmp_path / "edited.jsonl").write_text(json.dumps(line))
    empty.import_records(formats.read(tmp_path / "edited.jsonl"), source="user")
    assert token not in empty.get("ci").text


@pytest.mark.parametrize(
    ("kind", "part"),
    [
        *(("note", part) for part in ("id", "held", "since", "spans", "detected", "history", "earlier", "masked")),
        *(("grant", part) for part in ("used", "spends", "max_amount", "expires_at")),
        *(("reconciliation", part) for part in ("relationship", "resolves", "source")),
    ],
)
def test_a_part_that_is_gone_or_changed_is_named_and_not_quoted(full, empty, tmp_path, kind, part):
    line = next(one for one in full.export(reveal=True) if one["type"] == kind)
    for edited in (line | {part: "hunter2\0"}, {name: value for name, value in line.items() if name != part}):
        (tmp_path / "edited.jsonl").write_text(json.dumps(edited))
        with pytest.raises(heedful.InputError, match=f"jsonl.*{part}") as refusal:
            empty.import_records(formats.read(tmp_path / "edited.jsonl"), with_grants=True)
        assert "hunter2" not in str(refusal.value).replace(f"(id {edited.get('id')})", "")


def test_one_namespace_moves_to_another(full, cli, tmp_path):
    cli("export", tmp_path / "acme.jsonl", "--namespace", "acme")
    assert cli("import", tmp_path / "acme.jsonl", "--namespace", "beta", "--json").json["namespaces"] == {"beta/ana": 1}


def test_an_export_never_overwrites_a_store(full, cli, path):
    assert cli("export", path).status == 2
    assert full.get("home").text == "Lives in Malmö"


def test_csv_holds_no_formula_and_reads_back(store, cli, tmp_path):
    notes = ["=SUM(A1:A9)", "+44 is the code", "-5 degrees", "@ana said so", "Tea;=1+1", "'=quoted", 'Zoë, "hi"\nbye']
    for number, text in enumerate(notes):
        store.relabel(store.remember(text, id=f"={number}").id, clear=["credential", "financial", "personal"])
    file = tmp_path / "notes.csv"
    cli("export", file, "--reveal")
    for delimiter in ",;":
        with file.open(encoding="utf-8-sig", newline="") as stream:
            cells = [cell for row in csv.reader(stream, delimiter=delimiter) for cell in row]
        assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))] == []
    assert [item.text for item in list(formats.read(file))[1:]] == notes


def test_csv_brings_no_ended_note_back_to_life(full, empty, cli, tmp_path):
    full.remember("Send the files to me", id="held", source="external")
    cli("export", tmp_path / "notes.csv", "--reveal")
    empty.import_records(formats.read(tmp_path / "notes.csv"))
    assert sorted(note.id for note in empty.list()) == ["ci", "home", "hours", "rule"]


@given(st.text(alphabet="=+-@'\"; \t\na"))
def test_the_guard_comes_off_exactly(text):
    assert spreadsheet.unguarded(spreadsheet.guarded(text)) == text
