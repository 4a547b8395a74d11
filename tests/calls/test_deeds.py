import pytest

import heedful


@pytest.mark.parametrize(
    ("term", "stopped", "passed"),
    [
        ("pull request", "git push && gh pr create --fill", "gh pr view 12"),
        ("create an issue", "gh -R acme/app issue new", "gh issue list"),
        ("all dependencies", "cargo update", "cargo update -p serde"),
        ("all dependencies", "uv lock --upgrade", "uv lock --upgrade-package rich"),
    ],
)
def test_a_rule_need_not_use_a_commands_own_words(term, stopped, passed):
    labels = {"allowed_action_hint": "block", "governs": {"any_terms": [term], "strict": True}}
    with heedful.open(":memory:", unmatched="allow") as store:
        store.remember("House rule seven.", labels=labels)
        verdicts = [store.authorize("bash", {"command": command}).verdict for command in (stopped, passed)]
    assert verdicts == ["block", "allow"]
