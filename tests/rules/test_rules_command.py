"""`heedful rules`, the rules file, logs and drafts, on the example that ships."""

import json
import shutil
from pathlib import Path

import pytest

import heedful

EXAMPLE = Path(__file__).parents[2] / "examples" / "bike-shop"
TRY = ("--from", "policy.md", "--rules-file", "rules.yaml")
SHIPPED = [{"tool": "get_order", "args": {"order_id": "A1"}, "result": {"status": "shipped", "paid": 900}}]
KNOWN = {"history": SHIPPED, "user_said": "yes", "facts": {"customer": {"orders": ["A1"], "is_staff_test": True}}}


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    folder = shutil.copytree(EXAMPLE, tmp_path / "shop")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def imported(cli):
    assert cli("import", "policy.md").status == 0
    return {
        rule["note"]["text"].split(": ")[1][:12]: rule["note"]["id"] for rule in cli("rules", "--json").json["rules"]
    }


def edit(name, old, new):
    text = Path(name).read_text("utf-8")
    assert old in text
    Path(name).write_text(text.replace(old, new), "utf-8")


def test_a_file_is_shown_with_its_lines_and_nothing_is_stored(cli, path):
    shown = cli("rules", "policy.md").out
    assert "advice only, not enforced" in shown and "guessed" in shown and "policy.md:7" in shown
    assert not path.exists()


def test_a_projects_rules_are_found_without_options(cli, shop, monkeypatch):
    monkeypatch.setenv("HOME", str(shop.parent))
    Path("AGENTS.md").write_text("- Never run `terraform apply`.\n")
    (rule,) = cli("rules", "--json").json["rules"]
    assert rule["held"] == "exact" and "terraform apply" in rule["derived"][0]


def test_the_example_passes_its_tests_and_a_wrong_trigger_fails_them(cli):
    assert cli("rules", "test", *TRY, "--json").json == {"examples": 12, "failures": []}
    edit("rules.yaml", "call.amount > 200", "call.amount >= 200")
    ran = cli("rules", "test", *TRY)
    assert ran.status == 1 and "`pass` example 1 is stopped" in ran.out


def test_a_rule_that_has_left_its_file_fails_the_tests(cli):
    edit("policy.md", "Never refund more than was paid for the order.", "Be kind.")
    ran = cli("rules", "test", *TRY)
    assert ran.status == 1 and "rule 5" in ran.out and "orphaned" in ran.out


def test_replay_stops_the_violations_by_rule_and_records_nothing(cli, imported):
    before = cli("log", "--json").json
    found = cli("rules", "replay", "calls.jsonl", "--rules-file", "rules.yaml", "--json").json
    assert (found["calls"], found["stopped"]) == (9, 3)
    assert {rule["rule_id"]: [call["place"] for call in rule["calls"]] for rule in found["rules"]} == {
        imported["Only orders "]: ["conversation helmet, call 2"],
        imported["Refunds over"]: ["conversation wheel, call 2"],
        imported["Never discus"]: ["conversation neighbour, call 1"],
    }
    assert cli("log", "--json").json == before and cli("approve", "--json").json == []


LOOK = {"order_id": "A1"}
RESULT = json.dumps({"status": "shipped"})
LOGS = {
    "flat": [{"tool": "get_order", "arguments": LOOK, "result": RESULT}, {"tool": "cancel_order", "arguments": LOOK}],
    "openai": [
        {
            "role": "assistant",
            "tool_calls": [{"id": "c", "function": {"name": "get_order", "arguments": json.dumps(LOOK)}}],
        },
        {"role": "tool", "tool_call_id": "c", "name": "get_order", "content": RESULT},
        {"role": "assistant", "tool_calls": [{"function": {"name": "cancel_order", "arguments": json.dumps(LOOK)}}]},
    ],
    "anthropic": [
        {
            "message": {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": "c", "name": "get_order", "input": LOOK}],
            }
        },
        {"message": {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": RESULT}]}},
        {"message": {"role": "assistant", "content": [{"type": "tool_use", "name": "cancel_order", "input": LOOK}]}},
    ],
}


@pytest.mark.parametrize("shape", LOGS)
@pytest.mark.parametrize(("status", "stopped"), [("shipped", 1), ("packing", 0)])
def test_logs_as_frameworks_write_them(cli, shape, status, stopped):
    steps = [{"role": "user", "content": "Yes"}, *LOGS[shape]]
    log = json.dumps({"facts": KNOWN["facts"], "messages": steps}, indent=1)
    Path("log.json").write_text(log.replace("shipped", status), "utf-16")
    found = cli("rules", "replay", "log.json", *TRY, "--json").json
    assert (found["calls"], found["stopped"]) == (2, stopped)


def test_interleaved_conversations_are_kept_apart(cli):
    look, cancel = (
        {"tool": tool, "args": LOOK, "user_said": "yes", "facts": KNOWN["facts"]}
        for tool in ("get_order", "cancel_order")
    )
    lines = [
        look | {"session_id": 1, "result": {"status": "packing"}},
        cancel | {"session_id": 2},
        cancel | {"session_id": 1},
    ]
    Path("log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (rule,) = cli("rules", "replay", "log.jsonl", *TRY, "--json").json["rules"]
    assert [call["place"] for call in rule["calls"]] == ["conversation 2, call 1"]


def test_replay_flags_a_pattern_that_fits_none_of_its_tools(cli):
    Path("log.jsonl").write_text('{"tool": "mcp__shop__cancel_order"}')
    assert 'write "*cancel_order"' in cli("rules", "replay", "log.jsonl", *TRY).out


def test_a_change_to_the_file_tightens_at_once_and_loosens_only_when_accepted(imported, path):
    with heedful.open(path, rules_file="rules.yaml", unmatched="allow") as store:

        def refund(amount, **facts):
            known = KNOWN | {"facts": {"customer": {"orders": ["A1"], **facts}}}
            return store.authorize("refund_order", {"order_id": "A1", "amount": amount}, **known).verdict

        assert store.authorize("cancel_order", LOOK, **KNOWN).verdict == "block"
        assert refund(300, is_staff_test=True) != "allow"
        store.accept_rules_file()
        assert (refund(150), refund(300), refund(300, is_staff_test=True)) == ("allow", "verify_first", "allow")
        edit("rules.yaml", "call.amount > 200", "call.amount > 500")
        assert refund(300) == "verify_first"
        store.accept_rules_file()
        assert refund(300) == "allow"
        edit("rules.yaml", "call.amount > 500", "call.amount > 100.0")
        edit("rules.yaml", "    exemptions:\n      - when: facts.customer.is_staff_test\n", "")
        assert refund(150, is_staff_test=True) == "verify_first"
        Path("rules.yaml").unlink()
        with pytest.raises(heedful.InputError, match="cannot be read"):
            refund(1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no list under"),
        ("rules: [", "not valid YAML"),
        ("rules:\n- rule: x\n  trigers: []", "Did you mean triggers"),
        ("rules:\n- rule: x\n  triggers: [a]\n  triggers: []", "Line 4 repeats"),
        ("rules:\n- rule: x\n  exemptions:\n  - tools: a\n    when:", "has no value"),
        ("rules:\n- rule: x\n  triggers: [call.amont > 1]", "rule 1: trigger 1: .*Did you mean call.amount"),
    ],
)
def test_a_broken_file_is_an_error_and_not_an_empty_one(content, message, path):
    Path("rules.yaml").write_text(content)
    with pytest.raises(heedful.InputError, match=message):
        heedful.open(path, rules_file="rules.yaml")


def test_data_in_place_of_a_file_is_refused(store):
    with pytest.raises(heedful.InputError, match="path of a file"):
        store.replay([{"tool": "pay"}])


def test_adding_exempting_and_removing(cli, imported):
    rule, call = imported["Only orders "], ("authorize", "cancel_order", "--facts", '{"sent": true}', "--json")
    (added,) = cli("rules", "add", rule, "--when", "facts.sent", "--tool", "cancel_*", "--json").json
    assert cli(*call).json["verdict"] == "block"
    assert "stops calls to cancel_* when facts.sent" in cli("rules").out
    (lifted,) = cli("rules", "exempt", rule, "--tool", "cancel_order", "--json").json
    assert cli(*call).json["verdict"] != "block"
    assert [cli("rules", "remove", one["id"]).status for one in (added, lifted, lifted)] == [0, 0, 2]


def draft(rule_id, when="call.args.amount > 200", tool="refund_order"):
    stop, go = ({"tool": "refund_order", "args": {"amount": amount}} for amount in (201, 200))
    return {
        "id": rule_id,
        "triggers": [{"tools": [tool], "when": when, "level": "block"}],
        "stop": [stop],
        "pass": [go],
    }


def test_a_coding_agents_draft_does_nothing_until_it_is_accepted(cli, imported):
    rule, call = imported["Refunds over"], ("authorize", "refund_order", '{"amount": 300}', "--json")
    prompt = cli("rules", "draft", "--tools", "tools.json").out
    assert rule in prompt and "search_products" in prompt
    Path("reply.md").write_text(f"Here you are:\n```json\n{json.dumps({'rules': [draft(rule)]}, indent=1)}\n```\n")
    assert len(cli("rules", "draft", "--tools", "tools.json", "--reply", "reply.md", "--json").json["drafts"]) == 1
    assert cli(*call).json["verdict"] != "block"
    assert cli("rules", "accept", rule).status == 0
    assert cli(*call).json["verdict"] == "block"
    assert cli("rules", "test", "--json").json == {"examples": 2, "failures": []}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"when": "call.args.amount >"}, "column"),
        ({"when": "call.args.total > 200"}, "no parameter"),
        ({"when": "facts.limit < call.amount"}, "sample of facts"),
        ({"tool": "repay"}, "not among those given"),
        ({"when": "call.args.amount > 2"}, "fails its own examples"),
        ({"when": "call.amount > 200 && history.size() > 0"}, "fails its own examples"),
    ],
)
def test_a_faulty_draft_is_refused(cli, imported, change, message):
    Path("reply.json").write_text(json.dumps({"rules": [draft(imported["Refunds over"], **change)]}))
    ran = cli("rules", "draft", "--tools", "tools.json", "--reply", "reply.json")
    assert ran.status == 1 and message in ran.out
    assert not any(rule["triggers"] for rule in cli("rules", "--json").json["rules"])


def test_an_endpoint_is_told_why_its_draft_was_refused_and_sees_no_secret(path, scripted, token):
    def reply(body):
        entry = draft("", when="call.args.amount > 200" if "refused" in body["messages"][1]["content"] else "nope")
        answer = {"triggers": entry["triggers"], **{name: [*map(json.dumps, entry[name])] for name in ("stop", "pass")}}
        return {"choices": [{"message": {"content": json.dumps(answer)}}]}

    scripted.reply = reply
    with heedful.open(path, clearance=["credential"]) as store:
        rule = store.remember(f"Never refund over £200 with the token {token}")
        drafted = store.draft_triggers(rule.id, tools="tools.json", llm=f"openai:m@{scripted.url}")
    assert [one.status for one in drafted.drafts] == ["draft"]
    assert len(scripted.requests) == 2 and token not in json.dumps(scripted.requests)


@pytest.mark.slow
def test_a_real_small_model_gives_a_checked_draft_or_a_reason(imported, path, llama_chat):
    with heedful.open(path) as store:
        drafted = store.draft_triggers(imported["Refunds over"], tools="tools.json", llm=f"openai:smol@{llama_chat}")
        assert bool(drafted.drafts) != bool(drafted.refused)
        assert store.triggers() == list(drafted.drafts) and all(one.status == "draft" for one in drafted.drafts)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("exempt", "any", "--when", "true", "--tools", "get_*"), "Its own are --when, --tool."),
        (("test", "policy.md"), "--from FILE"),
        (("test", "--check"), "Leave it out"),
    ],
)
def test_nothing_that_is_typed_is_passed_over(cli, words, message):
    ran = cli("rules", *words)
    assert ran.status == 2 and message in ran.err


def test_a_file_is_held_to_the_limit_of_triggers(path):
    Path("rules.yaml").write_text(json.dumps({"rules": [{"rule": "Refunds", "triggers": ["true"] * 201}]}))
    with pytest.raises(heedful.InputError, match="A rule can have 200"):
        heedful.open(path, rules_file="rules.yaml")


def test_a_price_in_an_example_is_a_number(path):
    entry = "{rule: refund, triggers: [call.args.sum > 20], pass: [{tool: refund, args: {sum: 19.50}}]}"
    Path("rules.yaml").write_text(f"rules: [{entry}]")
    with heedful.open(path, rules_file="rules.yaml") as following:
        following.remember("Never refund over £20", source="operator")
        assert following.test_rules().to_dict() == {"examples": 1, "failures": []}


def test_an_exemption_ends_when_it_leaves_a_file_that_has_moved(path):
    def verdict(name, exemptions, *, accept=False):
        entry = {"rule": "refund", "triggers": ["true"], "exemptions": exemptions}
        Path(name).write_text(json.dumps({"rules": [entry]}))
        with heedful.open(path, rules_file=name) as store:
            if accept:
                store.remember("Never refund anything", source="operator")
                store.grant(tool="*")
                store.accept_rules_file()
            return store.authorize("refund", facts={"test": True}).verdict

    assert verdict("old.yaml", ["facts.test"], accept=True) == "allow"
    Path("old.yaml").unlink()
    assert [verdict("new.yaml", ["facts.test"]), verdict("new.yaml", [])] == ["allow", "block"]
