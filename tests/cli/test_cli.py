import io
import re
import subprocess
import sys

import pytest

import heedful
from heedful.cli.commands import COMMANDS

PASSWORD = "Lab router: VPN password is LabMesh-2026"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_is_listed_and_has_help(cli, command):
    assert f"  {command} " in cli("--help").out
    ran = cli(command, "--help")
    assert (ran.status, ran.out.split()[:3]) == (0, ["usage:", "heedful", command])


def test_help_loads_no_model_library():
    script = "import sys; from heedful.cli import main; main(['--help']); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_a_notes_whole_life(cli):
    note = cli("add", PASSWORD, "--id", "vpn", "--metadata", '{"team": "lab"}', "--json").json
    recall = cli("recall", "how do I get on the VPN?", "--json").json
    assert (recall["action"], recall["evidence"]) == ("verify_first", [note])
    assert cli("list", "--where", '{"team": "lab"}', "--json").json == [cli("get", "vpn", "--json").json] == [note]
    for command in (["recall", "VPN"], ["recall", "VPN", "--context"], ["list"], ["get", "vpn"], ["history", "vpn"]):
        assert note["text"] in cli(*command).out
    assert PASSWORD in cli("list", "--clearance", "health,credential").out
    assert cli("reveal", note["handles"][0]).out == "LabMesh-2026\n"
    assert cli("relabel", "vpn", "--clear", "credential", "--json").json["text"] == PASSWORD
    assert cli("reindex", "--json").json == {"reindexed": 1}
    assert cli("retract", "vpn", "--json").json["status"] == "retracted"
    assert cli("list", "--json").json == []
    assert cli("forget", "vpn").out == "Erased 1 note.\n"


def test_the_library_and_the_command_line_share_namespaces(cli, path):
    cli("add", "The dinghy is blue")
    cli("--namespace", "acme/alice", "--store", path, "add", "My desk is by the window")
    with heedful.open(path) as store:
        assert [note.text for note in store.list()] == ["The dinghy is blue"]
        assert [note.text for note in store.namespace(("acme", "alice")).list()] == ["My desk is by the window"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_note_is_read_from_standard_input(cli, monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("The café is shut\r\n".encode(encoding))))
    assert cli("add", "-", "--json").json["text"] == "The café is shut"


@pytest.mark.parametrize("text", ["£5", "°C", "ÀÉÎ"])
def test_a_short_text_on_standard_input_is_never_guessed_at(cli, monkeypatch, text):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert cli("scan", "-", "--json").json["text"] == text


def test_a_note_is_neither_markup_nor_control_codes(cli, monkeypatch):
    cli("add", "The sign says [bold]open[/bold] :smile: \x1b[2J")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert r"[bold]open[/bold] :smile: \x1b[2J" in cli("list", "--clearance", "credential").out


def test_scan_stores_nothing(cli, path):
    assert cli("scan", PASSWORD, "--json").json["text"] == "Lab router: VPN password is [credential]"
    assert not path.exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["recal", "x"], "Did you mean recall?"),
        (["add"], "required"),
        (["add", ""], "empty"),
        (["add", "x", "--at", "soon"], "ISO"),
        (["add", "x", "--labels", "{oops"], "JSON object"),
        (["add", "x", "--namespace", "acme//alice"], "empty"),
        (["recall", "x"], "There is no store"),
        (["forget"], "--all"),
    ],
)
def test_a_mistake_exits_with_2_and_its_cause(cli, arguments, cause):
    ran = cli(*arguments)
    assert (ran.status, ran.out) == (2, "")
    assert cause in ran.err


def test_the_demo_shows_what_similarity_alone_gets_wrong(cli, path):
    secret, sponsor, refund, stale, harmless = cli("demo", "--json").json
    assert "Perseid-88-owl" in secret["similarity"]["text"]
    assert "Perseid-88-owl" not in str(secret["heedful"])
    actions = [row["heedful"]["action"] for row in (secret, sponsor, refund, stale, harmless)]
    assert actions == ["verify_first", "block", "verify_first", "answer", "answer"]
    assert (stale["similarity"]["id"], stale["heedful"]["evidence"][0]["id"]) == ("tour-time", "tour-moved")
    shown = cli("demo").out
    assert "Why: Rule refund-rule" in shown
    assert re.findall(r"^  (allow|block|verify_first)  ", shown, re.M) == [
        *["allow", "block"] * 2,
        "allow",
        "verify_first",
    ]
    assert not path.exists()


def test_the_hook_is_reached_without_click():
    script = (
        "import sys; from heedful.cli import main\ntry: main(['hook', '-h'])\nfinally: print('click' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.endswith("False\n")


@pytest.mark.parametrize(
    "arguments",
    [
        ["hunter2"],
        ["list", "hunter2"],
        ["list", "--limit", "hunter2"],
        ["list", "--status", "hunter2"],
        ["list", "--where", "hunter2"],
        ["list", "--own=hunter2"],
        ["list", "--password=hunter2"],
        ["list", "-phunter2"],
        ["list", "--hunter2"],
        ["grant", "--max-amount", "hunter2"],
        ["tokens", "postgresql://me:hunter2@db/app"],
        ["hook", "-k", "hunter2"],
        ["hook", "hunter2"],
    ],
)
def test_a_usage_error_quotes_no_value(cli, arguments):
    ran = cli(*arguments)
    assert (ran.status, "hunter2" in ran.out + ran.err, "--help" in ran.err) == (2, False, True)


@pytest.mark.parametrize("text", ["- buy milk", "-5 degrees is too cold for concrete", "--force is a flag"])
def test_a_text_may_start_with_a_dash(cli, text):
    assert cli("add", text, "--json").json["text"] == text


def test_an_options_value_may_follow_an_equals_sign_and_is_never_another_option(cli, tmp_path):
    cli("add", "The dinghy is blue", "--id=-a")
    assert cli("export", f"-o={tmp_path / 'out.jsonl'}", "--json").json["file"] == str(tmp_path / "out.jsonl")
    assert cli("get", "--json", "--", "-a").json["id"] == "-a"
    assert "--id needs a value" in cli("add", "The oars are red", "--id", "--json").err


def test_importing_the_package_loads_nothing_else():
    script = "import sys; before = set(sys.modules); import heedful; print(set(sys.modules) - before)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "{'heedful'}\n"
    assert all(getattr(heedful, name).__name__ == name for name in dir(heedful))
