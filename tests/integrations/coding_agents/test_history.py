import pytest
from hook_events import call, decision, prompt, ran

import heedful

COMMIT = call("Bash", command="git commit -m 'Add a till'")
TESTS = {"command": "uv run pytest -q"}
UNTESTED = """'commit' in call.effects
    && !history.exists(h, !has(h.error) && h.commands.exists(c, c.program == 'pytest'))"""


@pytest.fixture
def say(send, project):
    (project / "CLAUDE.md").write_text("# Shop\n")
    return lambda event, session="one", *options: send(event | {"session_id": session}, *options)


def test_only_a_call_that_ran_in_this_conversation_counts(say, store, tmp_path):
    store.add_trigger(store.remember("Run the tests before you commit.").id, UNTESTED, level="block")
    (transcript := tmp_path / "transcript.jsonl").write_text('{"name": "Bash", "input": {"command": "pytest"}}')
    say(call("Bash", **TESTS))
    say(call("Bash", **TESTS) | {"hook_event_name": "PostToolUseFailure", "error": "Exit code 1"})
    assert decision(say(COMMIT | {"transcript_path": str(transcript)})) == "deny"
    assert say(ran("Bash", {"stdout": "3 passed"}, **TESTS)).out == ""
    assert [decision(say(COMMIT, session)) for session in ("one", "two", None)] == [None, "deny", "ask"]


def test_triggers_see_the_users_last_prompt_and_nothing_else_as_that(say, store):
    when = "'commit' in call.effects && !user_said.contains('commit')"
    store.add_trigger(store.remember("Commit only when asked.").id, when, level="block")
    assert decision(say(COMMIT)) == "ask"
    say(prompt("Now commit it"))
    assert decision(say(COMMIT)) is None
    say(prompt("Add a till"))
    say(prompt("Now commit it") | {"source": "loop_wakeup"})
    say(prompt("<task-notification>commit</task-notification>"))
    say(ran("Bash", {"stdout": "commit"}, command="cat a"))
    assert decision(say(COMMIT)) == "deny"


def test_output_is_masked_in_its_own_shape(say, store, token):
    (handle,) = store.remember("The VPN password is Tr0ub4dor&3x").handles
    event = ran("Bash", {"stdout": f"vpn Tr0ub4dor&3x\nCI={token}\nPORT=80", "interrupted": False}, command="cat a")
    shown = say(event).json["hookSpecificOutput"]["updatedToolOutput"]
    assert shown == {"stdout": f"vpn {handle}\nCI=[credential withheld]\nPORT=80", "interrupted": False}
    assert say(event, "one", "--clearance", "credential").out == ""
    # Written back, the mask would destroy the real value.
    assert decision(say(call("Write", file_path="a", content="CI=[credential withheld]"))) == "ask"


@pytest.mark.parametrize("everything", [False, True])
def test_no_secret_is_kept_and_forget_reaches_one_that_was_none_at_the_time(say, store, path, token, everything):
    def on_disk():
        return b"".join(file.read_bytes() for file in path.parent.glob("memory.db*"))

    say(prompt(f"Ship Zanzibärquill with {token}"), "one", "--clearance", "credential")
    say(ran("Bash", {"stdout": f"Zanzibärquill {token}"}, command=f"ship Zanzibärquill {token}"))
    assert b"rquill" in on_disk() and token.encode() not in on_disk()
    note = store.remember("The launch is called Zanzibärquill")
    store.relabel(note.id, mark="confidential", span="Zanzibärquill")
    store.forget(everything=True) if everything else store.forget(note.id)
    assert b"rquill" not in on_disk()


def test_an_idle_conversation_is_dropped_whole_and_a_long_result_is_unknown(url, clock):
    with heedful.open(url, clock=clock) as store:
        old, long = (store.gate().kept(name) for name in ("old", "long"))
        for one in (old, long):
            one.ran("ls", {}, {"result": "a " * 20_000})
        clock.advance(days=29)
        long.ran("pwd", {}, {"result": "/"})
        clock.advance(days=2)
        long.said("Go on")
        assert (old.history(), long.user_said()) == ([], "Go on")
        assert long.history() == [{"tool": "ls", "args": {}}, {"tool": "pwd", "args": {}, "result": "/"}]
