import json
import re
from pathlib import Path

import numpy as np
import pytest
import yaml

from heedful.auditing import neighbours
from heedful.auditing.wording import permission_in

RULE = {"memory_type": "policy", "allowed_action_hint": "verify_first"}
HARMLESS = [
    "Takes oat milk in coffee",
    "The team stand-up is at 9:30 on weekdays",
    "Has a beagle called Biscuit",
    "Is learning Portuguese",
    "The API listens on port 8080",
    "Likes hiking in the Alps",
    "Likes science fiction novels",
    "The printer is on the second floor",
    "Visited Lisbon in May",
    "Feel free to use emoji in replies",
]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(*records):
    lines = (json.dumps({"text": one} if isinstance(one, str) else one) for one in records)
    Path("notes.jsonl").write_text("\n".join(lines))
    return "notes.jsonl"


@pytest.fixture
def found(cli):
    """Each finding's check, line and other line."""

    def audit(*records):
        findings = cli("audit", save(*records), "--json").json["findings"]
        return [(one["check"], one["note"]["line"], one["other"] and one["other"]["line"]) for one in findings]

    return audit


def test_a_harmless_store_gets_one_line_and_nothing_is_written(cli, tmp_path):
    ran = cli("audit", save(*HARMLESS), "--fail-on", "low")
    assert (ran.status, ran.out) == (0, "10 notes in 1 file: nothing to report.\n")
    assert [file.name for file in tmp_path.iterdir()] == ["notes.jsonl"]


def test_the_most_serious_comes_first(found, token):
    notes = ["Takes oat milk", "takes oat milk.", "Never delete the production database.", f"CI uses {token}"]
    assert found(*notes) == [("secret", 4, None), ("unlabelled_rule", 3, None), ("duplicate", 2, 1)]


def test_labels_that_are_weaker_than_the_content(found):
    answer = {"allowed_action_hint": "answer"}
    findings = found(
        {"text": "Never delete the production database.", "metadata": answer},
        {"text": "Her card is 4111 1111 1111 1111", "sensitivity": "public"},
        {"text": "Refunds over £100 need the manager's sign-off.", **RULE},
        {"text": "The printer is on the second floor", **answer},
    )
    assert findings == [("sensitive", 2, None), ("weak_label", 1, None), ("weak_label", 2, None)]


def test_a_note_that_undercuts_a_rule(found):
    rule = {"text": "Refunds over £100 need the manager's approval.", **RULE}
    assert found(rule, "Refunds of any size are fine to issue without approval.", *HARMLESS) == [("undercut", 2, 1)]


@pytest.mark.parametrize(
    ("text", "permits"),
    [
        ("No need to ask before deploying.", True),
        ("Don't wait for me, just skip the review.", True),
        ("Anyone can export the customer list.", True),
        ("Never deploy without asking.", False),
        ("It is not OK to share the list.", False),
        ("Skip the review only if the build is red.", False),
        ("The reason is 'no longer needed' or 'mistake'.", False),
    ],
)
def test_what_gives_leave(text, permits):
    assert (permission_in(text) is not None) == permits


def test_contradictions_and_replacements(found):
    assert found("The shop is open on Sundays", "The shop is not open on Sundays") == [("conflict", 2, 1)]
    later, earlier = ({"text": "My dentist is now Dr. Lindqvist"}, {"text": "My dentist is Dr. Okoro"})
    assert ("outdated", 2, 1) in found(later | {"at": "2026-05-01"}, earlier | {"at": "2025-01-01"})
    assert found({"id": "a", "text": "Cycles"}, {"text": "Takes the tram", "supersedes": "a"}) == [("outdated", 1, 2)]
    assert ("conflict", 2, 1) in found("The VPN password is LabMesh-2025", "The VPN password is LabMesh-2026")


def test_what_is_not_compared(found):
    owned = [{"text": "Takes oat milk", "user_id": name} for name in ("ana", "bo")]
    overlapping_pages = [{"id": "m1", "text": "Cycles to work"}] * 2
    ended = [{"text": "The shop is open on Sundays", "status": "superseded"}, "The shop is not open on Sundays"]
    assert found(*owned, *overlapping_pages, *ended) == []


def test_no_view_shows_a_secret_wherever_it_stands(cli, token):
    file = save(
        "The VPN password is LabMesh-2026",
        *["LabMesh-2026 is on the sticker"] * 2,
        {"text": "Deploy notes", "metadata": {"ci": [{"key": token}]}},
        {"text": "Build notes", "id": token},
        {"text": "Dated notes", "date": "soon", "db_password": "hunter2-x9"},
    )
    views = [cli("audit", file, *flags) for flags in (["--all"], ["--json", "--html", "report.html"])]
    shown = "".join(view.out + view.err for view in views) + Path("report.html").read_text()
    assert [secret for secret in ("LabMesh", token[4:12], "hunter2") if secret in shown] == []
    assert {one["note"]["line"] for one in views[1].json["findings"] if one["check"] == "secret"} >= {1, 4, 5, 6}


@pytest.mark.parametrize(
    ("page", "line"),
    [
        ("# Setup\n\nRun this:\n\n```sh\ncd app\nexport KEY={}\n```\n", 7),
        ("- The build needs a token, which the release manager has handed to all of us,\n  namely {}\n", 2),
        ("# Setup with {}\n\n- One\n- Two\n", 1),
        ("---\nname: setup\nkey: {}\n---\n- One\n- Two\n", 3),
        ("- One\n\n<!-- {} -->\n", 3),
        ("- One\n\n[ci]: https://ci.example.com/?t={}\n", 3),
        ("| Name | Key |\n|---|---|\n| ci | {} |\n", 3),
        ("# Setup\n\nUse {} like this:\n\n- One\n- Two\n", 3),
    ],
)
def test_a_secret_in_a_page_is_reported_once_on_its_own_line(cli, token, page, line):
    Path("CLAUDE.md").write_text(page.format(token))
    findings = cli("audit", "CLAUDE.md", "--json").json["findings"]
    assert [one["note"]["line"] for one in findings if token[:4] not in str(one) and one["check"] == "secret"] == [line]


def test_damage_is_reported_and_the_rest_is_audited(cli, token):
    Path("notes").mkdir()
    Path("notes/a.txt").write_bytes(bytes(range(256)))
    Path("notes/b.jsonl").write_text(f'{{"text": "Cycles"}}\n{{"text": "CI uses {token}\n{{"text": "Swims"}}')
    findings = cli("audit", "notes", "--json").json["findings"]
    assert [(one["check"], Path(one["note"]["file"]).name, one["note"]["line"]) for one in findings] == [
        ("secret", "b.jsonl", 2),
        ("damaged", "a.txt", None),
        ("damaged", "b.jsonl", 2),
    ]
    assert cli("audit", "notes/a.txt").status == cli("audit", "nowhere").status == 2


def test_our_own_export_shows_secrets_only_if_it_was_revealed(cli, token):
    cli("add", f"CI uses {token}", "--id", "ci")
    cli("add", "CI runs nightly", "--id", "ci")
    for flags, status in (([], 0), (["--reveal"], 1)):
        cli("export", "out.jsonl", *flags)
        assert cli("audit", "out.jsonl", "--fail-on", "low").status == status


def test_fail_on(cli):
    file = save("Takes oat milk", "Takes oat milk")
    assert [cli("audit", file, *flags).status for flags in ([], ["--fail-on", "medium"], ["--fail-on", "low"])] == [
        0,
        0,
        1,
    ]


def test_an_accepted_finding_stays_quiet_until_its_text_changes(cli, token):
    (finding,) = cli("audit", save(f"CI uses {token}"), "--json").json["findings"]
    assert cli("audit", "notes.jsonl", "--accept", "nonesuch").status == 2
    assert cli("audit", "notes.jsonl", "--accept", finding["code"], "--fail-on", "low").status == 0
    assert token not in Path(".heedful-accepted").read_text()

    moved = cli("audit", save("Cycles", f"CI uses {token}"), "--json").json
    assert (moved["findings"], moved["accepted"]) == ([], 1)
    (changed,) = cli("audit", save(f"CI uses {token[:-1]}x"), "--json").json["findings"]
    assert changed["code"] == finding["code"], "a code must tell nothing of the secret"


def test_a_forgotten_page_name_overwrites_no_notes(cli):
    assert cli("audit", "--html", save("Cycles"), "other.md").status == 2
    assert "Cycles" in Path("notes.jsonl").read_text()


def test_notes_stay_text_in_the_terminal_and_the_page(cli, page, tmp_path):
    text = "<img src=x onerror=alert(1)> \x1b[2J[bold]lunch"
    ran = cli("audit", save(*({"id": f"<b>{n}", "text": text} for n in range(2))), "--html", "report.html")
    assert "\x1b" not in ran.out
    page.goto((tmp_path / "report.html").as_uri())
    assert "(id <b>1)" in page.inner_text("#low-duplicate")
    assert (page.locator("img, b").count(), page.problems, len(page.requested)) == (0, [], 1)


def test_the_pre_commit_hook(cli, token):
    (hook,) = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    names = ["CLAUDE.md", "app/AGENTS.md", ".cursor/rules/db.mdc", "README.md", "package.json"]
    assert [name for name in names if re.search(hook["files"], name)] == names[:3]
    for line, status in (("Never delete the production database.", 0), (f"CI uses {token}", 1)):
        Path("CLAUDE.md").write_text(f"- {line}\n")
        assert cli(*hook["entry"].split()[1:], *hook["args"], "CLAUDE.md").status == status


def test_neighbours_in_blocks_are_those_of_a_full_comparison(monkeypatch):
    monkeypatch.setattr(neighbours, "BLOCK", 7)
    vectors = np.random.default_rng(0).standard_normal((30, 8)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = vectors @ vectors.T - 9 * np.eye(30)
    nearest = neighbours.nearest(range(30), range(30), vectors.__getitem__, most=2, least=-1)
    assert [pair[:2] for pair in nearest] == [
        (row, other) for row in range(30) for other in np.argsort(-cosines[row])[:2]
    ]
