import pytest

import heedful
from heedful.core.configuration import acting_settings

TOML = """# Café tools
unmatched = "allow"

[tools.get_paid]
action_type = "execute"
amount = "deal.sum"

[tools."mcp__wiki__*"]
trust_hints = true
"""


@pytest.fixture
def config(tmp_path):
    file = tmp_path / "heedful.toml"
    file.write_text(TOML, encoding="utf-8")
    return file


def test_declarations_and_settings_come_from_the_file(config, monkeypatch):
    monkeypatch.setenv("HEEDFUL_CONFIG", str(config))
    with heedful.open(":memory:") as store, heedful.open(":memory:", unmatched="verify_first") as stricter:
        decision = store.authorize("get_paid", {"deal": {"sum": "£5"}})
        assert (decision.verdict, decision.operation.action_type, decision.operation.amount) == ("allow", "execute", 5)
        assert not stricter.authorize("get_paid", {"deal": {"sum": 5}})
        assert stricter.authorize("mcp__wiki__frobnicate", read_only_hint=True)
        assert not stricter.authorize("mcp__bank__frobnicate", read_only_hint=True)


def test_a_file_in_the_working_folder_is_not_picked_up(config, monkeypatch):
    monkeypatch.chdir(config.parent)
    assert acting_settings(None).tools == {}


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_the_file_as_people_save_it(config, encoding, ending):
    clean = acting_settings(config)
    config.write_bytes(TOML.replace("\n", ending).encode(encoding))
    assert acting_settings(config) == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[tools.pay\n", "line 1"),
        ("[tool.pay]\n", "'tool' is no setting"),
        ('observe = "false"', "true or false"),
        ("trail_days = 0", "at least 1"),
        ("[[tools]]\n", "a table for each tool"),
        ('[tools.pay]\naction_type = "reed"', "read, write or execute"),
        ("#" * 1_000_001, "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_malformed_file_is_refused_before_a_store_is_made(config, path, text, cause):
    config.write_text(text)
    with pytest.raises(heedful.InputError, match=rf"heedful\.toml: .*{cause}"):
        heedful.open(path, config=config)
    assert not path.exists()
