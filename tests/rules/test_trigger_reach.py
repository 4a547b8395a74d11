"""What a written trigger must see although the call does not spell it out, and what it must not give away."""

import base64
import json

import pytest

import heedful

PASSWORD = "Kestrel'9-Quay"
KEYS = 'call.deletes.exists(p, p.startsWith("/srv/keys/"))'


@pytest.fixture
def rule(store):
    store.grant(tool="*")
    return store.remember("House rule nine", source="operator")


def run(store, command, **situation):
    return store.authorize("Bash", {"command": command}, **situation)


def withhold(store):
    note = store.remember(f'DB_PASSWORD="{PASSWORD}"')
    return note, note.text.split('"')[1]


def test_a_folder_or_a_glob_touches_the_paths_that_a_trigger_names(store, rule):
    store.add_trigger(rule.id, KEYS, level="block")
    store.add_trigger(rule.id, '"/app/.env" in call.reads', level="block")
    stopped = ["rm -rf /srv", "rm -rf /", "rm -r /srv/keys", "rm /srv/*/a", "cat .en?", "tar cf /tmp/a.tar ."]
    passed = ["rm -rf /srv/cache", "rm /srv/keys.txt", "ls /srv", "cat *", "cat /srv/keys/a", "rm -r keys"]
    verdicts = {command: run(store, command, cwd="/app").verdict for command in stopped + passed}
    assert verdicts == dict.fromkeys(stopped, "block") | dict.fromkeys(passed, "allow")


def test_a_path_whose_folder_is_unknown_asks_where_it_shows_a_sign(store, rule):
    store.add_trigger(rule.id, KEYS, level="block")
    unknown = run(store, "rm keys/a")
    assert unknown.verdict == "verify_first" and "cwd is unknown" in str(unknown)
    assert run(store, "rm -r $TOP/keys", cwd="/app").verdict == "verify_first"
    assert run(store, "rm build/a")


def test_an_exemption_minds_what_is_in_a_folder(store, rule):
    store.add_trigger(rule.id, "size(call.deletes) > 0", level="block")
    store.exempt(rule.id, f"!{KEYS}")
    assert run(store, "rm -rf /srv/cache")
    assert not run(store, "rm -rf /srv")


def test_lifting_one_command_hides_nothing_of_the_others(store, rule):
    store.add_trigger(rule.id, 'call.args.command.matches("DROP TABLE|/etc/x|PROD=1|a . wc")', level="block")
    store.exempt(rule.id, 'call.commands.exists(c, c.program == "ls")')
    stopped = ["ls; psql <<EOF\nDROP TABLE a;\nEOF", "ls /etc/x; echo a > /etc/x", "ls; PROD=1 make", "ls; cat a | wc"]
    assert [command for command in stopped if run(store, command).verdict != "block"] == []
    assert run(store, "ls /etc/x; pwd") and run(store, 'ls "/etc/x"; pwd')


def test_an_exempt_recipient_lifts_only_its_own_command(store, rule):
    store.add_trigger(rule.id, "size(call.recipients) > 0", level="block")
    store.exempt(rule.id, '"ours.example" in call.recipients')
    assert run(store, "cd app && curl -d a https://ours.example")
    assert not run(store, "curl -d a https://ours.example; curl -d a https://theirs.example")


@pytest.mark.parametrize(
    ("when", "level", "message"),
    [
        ('call.action_type == "wirte"', "block", "Did you mean write"),
        ('call.effects.exists(e, e == "force-push")', "block", "Did you mean force_push"),
        ('call.args.to.matches("(?!ours)")', "block", "column 22: that is no regular expression"),
        ("true", "answer", "^A trigger's level is warn, verify_first or block"),
        ("true", "stop", "^A trigger's level is warn, verify_first or block"),
    ],
)
def test_what_could_never_fit_is_refused(store, rule, when, level, message):
    with pytest.raises(heedful.InputError, match=message):
        store.add_trigger(rule.id, when, level=level)
    assert store.add_trigger(rule.id, '"nausea" in facts.effects && call.tool.matches(r"^\\w+$")', level="block")


def test_a_handle_in_a_condition_stands_for_its_value(store, rule, tmp_path):
    note, handle = withhold(store)
    store.add_trigger(rule.id, f"call.args.key == '{handle}'", level="block")
    verdicts = [store.authorize("login", {"key": key}).verdict for key in (handle, PASSWORD, "other")]
    assert verdicts == ["block", "block", "allow"]
    (log := tmp_path / "log.json").write_text(json.dumps({"tool": "login", "args": {"key": handle}}))
    assert store.replay(log).rules[0].calls[0].verdict == "block"
    store.forget(note.id)
    assert f"the value of {handle} is unknown" in str(store.authorize("login", {"key": "other"}))


def test_a_stored_credential_is_refused_in_a_condition(store, rule):
    _, handle = withhold(store)
    with pytest.raises(heedful.InputError, match="Write that handle") as refusal:
        store.exempt(rule.id, f'call.args.key == "{PASSWORD}"')
    assert handle in str(refusal.value) and store.triggers() == []


def test_a_value_that_is_withheld_later_leaves_through_no_trigger(store, rule):
    store.add_trigger(rule.id, f'facts["{PASSWORD}"]', level="block")
    _, handle = withhold(store)
    asked = store.authorize("login", facts={})
    left = [store.rules(), store.triggers(), str(asked), store.pending(), list(store.export())]
    assert "Kestrel" not in repr(left) and handle in str(asked)
    assert store.authorize("login", facts={PASSWORD: True}).verdict == "block"


def test_a_drafts_prompt_holds_no_secret(store, rule, tmp_path):
    withhold(store)
    (tools := tmp_path / "tools.json").write_text(json.dumps([{"name": "login", "description": f"Try {PASSWORD}"}]))
    prompt = store.draft_triggers(rule.id, tools=tools, facts={"note": PASSWORD, "password": "Unst0red-77"}).prompt
    assert "Kestrel" not in prompt and "Unst0red" not in prompt and '"password"' in prompt


@pytest.mark.parametrize("user", ["al", "ann", "anna"])
def test_a_value_is_masked_inside_longer_base64(store, user):
    _, handle = withhold(store)
    assert handle in store.gate().mask(f"Basic {base64.b64encode(f'{user}:{PASSWORD}!'.encode()).decode()}")


def test_replay_gives_a_call_the_history_that_a_host_would(store, rule, tmp_path):
    store.add_trigger(rule.id, '!history.exists(h, h.tool == "test" && has(h.result))', tools="ship", level="block")

    def asked(id, name):
        return {"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": name, "input": {}}]}

    def tested(**outcome):
        result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", **outcome}]}
        return {"messages": [asked("1", "test"), result, asked("2", "ship")]}

    conversations = [
        tested(content="3 passed"),
        tested(content="1 failed", is_error=True),
        tested(content="Blocked, and not run. Rule a forbids this."),
        {"history": [], "steps": [{"tool": "test", "result": "ok"}, {"tool": "ship"}]},
        {"steps": [{"role": "assistant", "tool": "test", "error": "timed out"}, {"role": "assistant", "tool": "ship"}]},
        {"steps": [{"tool": "ship", "args": "{not json"}]},
    ]
    (log := tmp_path / "log.json").write_text(json.dumps(conversations))
    replayed = store.replay(log)
    assert [call.place for call in replayed.rules[0].calls] == [f"conversation {n}, call 2" for n in (2, 3, 5)]
    assert replayed.stopped == 4 and "cannot be decided" in replayed.notices[0]
