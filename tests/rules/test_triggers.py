"""Triggers and exemptions through the store, on both back ends."""

import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from promises.every_record import STORES

import heedful
from heedful import formats
from heedful.rules import variables

PENDING = 'facts.order.status != "pending"'


@pytest.fixture
def rule(store):
    store.grant(tool="*")
    labels = {"memory_type": "policy", "allowed_action_hint": "block"}
    return store.remember("Only pending orders can be cancelled", id="pending", source="operator", labels=labels)


def cancel(store, **situation):
    return store.authorize("cancel_order", {"id": "A7"}, **situation)


def order(**fields):
    return {"facts": {"order": fields}}


def test_a_trigger_alone_decides_and_the_rule_is_quoted(store, rule):
    store.add_trigger(rule.id, PENDING, tools="cancel_*")
    stopped = cancel(store, **order(status="delivered"))
    assert (stopped.verdict, stopped.reasons[0].basis) == ("block", "trigger")
    assert "by a written trigger" in str(stopped) and rule.text in str(stopped)
    assert cancel(store, **order(status="pending"))
    assert store.authorize("get_order", {"id": "A7"}, **order(status="delivered"))


def test_an_exemption_comes_first_and_is_given_as_a_reason(store, rule):
    store.add_trigger(rule.id, PENDING)
    store.exempt(rule.id, "facts.order.is_test", tools="cancel_order")
    lifted = cancel(store, **order(status="delivered", is_test=True))
    assert lifted and (lifted.reasons[-1].code, lifted.reasons[-1].basis) == ("rule_exempt", "exemption")
    assert not store.authorize("cancel_all", **order(status="delivered", is_test=True))


@pytest.mark.parametrize(
    ("when", "situation"),
    [
        ('call.tool == "pay" && call.agent == "ann" && call.action_type != "read"', {}),
        ('call.amount > 99.5 && call.args.amount == "£100" && "bo@a.example" in call.recipients', {}),
        ("has(call.amount) && call.amount != null", {}),
        ('history.exists(h, h.tool == "look" && h.result.ok)', {"history": [{"tool": "look", "result": {"ok": True}}]}),
        ('history.exists(h, "run_tests" in h.effects)', {"history": [{"tool": "Bash", "args": {"command": "pytest"}}]}),
        ("history.size() == 0", {"history": []}),
        ('user_said.lowerAscii().contains("no")', {"user_said": "\0 NO"}),
        ("facts.n > 1", {"facts": {"n": 2**80}}),
        ('now > timestamp("2031-01-01T00:00:00Z")', {}),
    ],
)
def test_what_a_trigger_sees(store, rule, when, situation):
    fires = store.add_trigger(rule.id, when)
    call = ("pay", {"amount": "£100", "to": "bo@a.example"})
    assert store.authorize(*call, agent="ann", **situation).verdict == "block"
    store.remove_trigger(fires.id)
    store.add_trigger(rule.id, f"!({when})")
    assert store.authorize(*call, agent="ann", **situation)


def test_has_tells_what_a_call_lacks(store, rule):
    store.add_trigger(rule.id, "has(call.amount) || has(call.agent) || has(call.args.n) || has(facts.n)")
    assert cancel(store, facts={})


def test_commands_and_paths_are_seen_as_parsed(store, rule):
    store.add_trigger(rule.id, 'call.commands.exists(c, c.program == "git" && "--force" in c.flags)')
    store.add_trigger(rule.id, '"/srv/shop/a.txt" in call.deletes')

    def verdict(command):
        return store.authorize("Bash", {"command": command}, cwd="/srv").verdict

    assert [verdict(one) for one in ("sudo git push -f", "cd shop && rm a.txt")] == ["block", "block"]
    assert [verdict(one) for one in ('git commit -m "push --force"', "rm a.txt")] == ["allow", "allow"]


@pytest.mark.parametrize(
    ("when", "message"),
    [
        ("call.amount >", "line 1, column 14"),
        ('true &&\n  fact.status == "x"', "line 2, column 7.*Did you mean facts"),
        ('call.arguments.id == "x"', "no 'call.arguments.id'.*Use one of: call.tool, call.args"),
        ("history.exists(h, h.reslt)", "Did you mean result"),
        ('call.commands.exists(c, c.progam == "git")', "Did you mean program"),
        ('"force-push" in call.effects', "Did you mean force_push"),
        ("call.args.size()", "neither true nor false"),
        ("(" * 200 + "true" + ")" * 200, "nests too deeply"),
        ("true || " * 2000 + "true", "limit"),
        (None, "every call"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_trigger_is_refused_with_its_place_and_cure(store, rule, when, message):
    with pytest.raises(heedful.InputError, match=message):
        store.add_trigger(rule.id, when)
    assert store.triggers() == []


def test_names_inside_strings_are_not_fields(store, rule):
    assert store.add_trigger(rule.id, r'user_said == "call.me \" h.x" // call.you').status == "active"


def test_a_note_that_is_no_rule_needs_a_level_and_no_recall_changes(store):
    note = store.remember("The shop shuts at six", source="agent")
    with pytest.raises(heedful.InputError, match="needs a level"):
        store.add_trigger(note.id, tools="open_till")
    store.add_trigger(note.id, tools="open_till", level="block")
    assert store.authorize("open_till").verdict == "block"
    recall = store.recall("When does the shop shut?")
    assert (recall.action, recall.rules) == ("answer", ())
    with pytest.raises(heedful.RefusedError):
        store.forget(note.id, source="agent")
    store.retract(note.id)
    assert store.authorize("open_till").verdict != "block"


def test_each_change_is_in_the_trail_and_the_situation_is_nowhere(store, rule, path):
    store.remove_trigger(store.exempt(rule.id, tools="x").id)
    store.add_trigger(rule.id, PENDING)
    assert [one.event for one in store.log(limit=3)] == ["trigger_added", "exemption_removed", "exemption_added"]
    said = "zephyrine"
    cancel(store, history=[{"tool": said, "result": said}], user_said=said, cwd=f"/{said}", **order(status=said))
    assert store.pending() and not any(said.encode() in file.read_bytes() for file in path.parent.glob("memory.db*"))


def test_another_process_sees_a_change_at_once(store, rule, url):
    store.add_trigger(rule.id, "false")
    assert cancel(store)
    with heedful.open(url) as other:
        other.add_trigger(rule.id, tools="cancel_order")
    assert cancel(store).verdict == "block"


def test_written_triggers_ask_no_model(store, rule, monkeypatch):
    store.add_trigger(rule.id, PENDING)
    monkeypatch.setattr("heedful.rules.check.Rulebook", None)
    assert cancel(store, **order(status="pending"))


def test_threads_do_not_mix_their_facts(store, rule):
    store.add_trigger(rule.id, "facts.n % 2 == 1 && history.all(h, h.result == facts.n)")

    def allowed(n):
        return bool(cancel(store, facts={"n": n}, history=[{"tool": "t", "result": n}] * 50, dry_run=True))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(allowed, range(200))) == [True, False] * 100


@pytest.mark.parametrize("given", [{"history": "x"}, {"history": [{}]}, {"facts": []}, {"user_said": 1}, {"cwd": 1}])
def test_a_situation_of_the_wrong_shape_is_refused(store, given):
    with pytest.raises(heedful.InputError, match=next(iter(given))):
        cancel(store, **given)


def test_triggers_go_with_copy_backup_and_export(store, rule, tmp_path):
    store.add_trigger(rule.id, PENDING, tools=["cancel_*"])
    store.exempt(rule.id, "facts.order.is_test")
    store.copy(tmp_path / "copy.db")
    store.backup(tmp_path / "backup.db")
    (tmp_path / "out.jsonl").write_text("".join(json.dumps(line) + "\n" for line in store.export()))
    with heedful.open(tmp_path / "imported.db") as other:
        left_out = other.import_records(formats.read(tmp_path / "out.jsonl"), with_grants=True)
        assert other.triggers() == [] and any("--with-triggers" in notice for notice in left_out.notices)
        assert other.import_records(formats.read(tmp_path / "out.jsonl"), with_triggers=True).triggers == 2
    for name in ("copy", "backup", "imported"):
        with heedful.open(tmp_path / f"{name}.db") as other:
            assert [one.to_dict() for one in other.triggers()] == [one.to_dict() for one in store.triggers()]
            assert other.check().problems == ()
            assert cancel(other, **order(status="sent", is_test=False)).verdict == "block"


class TestDoubtNeverLoosens:
    @pytest.mark.parametrize(
        ("when", "situation", "named"),
        [
            (PENDING, {}, "facts.order.status is unknown"),
            (PENDING, order(id=1), "facts.order.status is unknown"),
            ("history.size() > 9", {}, "history is unknown"),
            ('user_said == ""', {}, "user_said is unknown"),
            ('call.args.reason == "x"', {}, "call.args.reason is unknown"),
            ("call.args.id > 3", {}, "call.args.id"),
            ("facts.order.total > 3", order(total=float("nan")), "facts.order.total"),
            ("facts.order.total > 3", order(total=object()), "facts.order.total"),
            ("history.exists(a, history.exists(b, false))", {"history": [{"tool": "t"}] * 200}, "10,000 steps"),
            ("history.size() < 0", {"history": [{"tool": "t"}] * (variables.MAX_HISTORY + 1)}, "history is unknown"),
        ],
        ids=lambda value: str(value)[:25],
    )
    def test_a_trigger_that_cannot_be_evaluated_asks(self, store, rule, when, situation, named):
        store.add_trigger(rule.id, when)
        decision = cancel(store, satisfied=[rule.id], **situation)
        assert decision.verdict == "verify_first" and named in decision.reasons[0].message

    def test_an_exemption_that_cannot_be_evaluated_does_not_fit(self, store, rule):
        store.add_trigger(rule.id, PENDING)
        store.exempt(rule.id, "!facts.order.is_real")
        assert cancel(store, **order(status="sent")).verdict == "block"

    @pytest.mark.parametrize(
        "when", ['call.args.command.contains("build/")', 'call.deletes.all(p, p.contains("build/"))']
    )
    def test_an_exemption_lifts_only_the_command_that_it_fits(self, store, rule, when):
        store.add_trigger(rule.id, 'call.commands.exists(c, c.program == "rm")')
        store.exempt(rule.id, when)
        assert store.authorize("Bash", {"command": "rm build/a && ls"})
        for command in ("rm build/a && rm src/b", "sudo sh -c 'rm build/a; rm src/b'", "rm build/a; rm src/b; ((("):
            assert not store.authorize("Bash", {"command": command})

    def test_a_command_that_cannot_be_parsed_is_guessed_and_asks_its_triggers(self, store, rule):
        store.remember("Never force-push to main.")
        guessed = store.authorize("Bash", {"command": "$GIT push --force origin main"})
        assert not guessed and guessed.reasons[0].basis == "guess"
        store.add_trigger(rule.id, '"publish" in call.effects')
        assert "call.effects is unknown" in str(store.authorize("Bash", {"command": "$TOOL go"}))

    def test_a_strict_rule_is_only_added_to(self, url):
        labels = {"allowed_action_hint": "block", "governs": {"any_terms": ["force"], "strict": True}}
        with heedful.open(url, guesses="advise", unmatched="allow") as store:
            rule = store.remember("Git: Never force-push", labels=labels)
            store.add_trigger(rule.id, '"rebase" in call.effects')
            verdicts = [
                store.authorize("Bash", {"command": f"git {one}"}).verdict for one in ("push -f", "rebase x", "push")
            ]
            assert verdicts == ["block", "block", "allow"]
            with pytest.raises(heedful.RefusedError, match="strict"):
                store.exempt(rule.id, "true")

    def test_a_rule_whose_level_an_operator_set_asks_until_accepted_as_advice(self, store):
        store.grant(tool="*")
        rule = store.remember("Never cancel an order that has already been shipped.")
        assert "not enforced" in rule.notice
        advised = cancel(store)
        assert advised and "not enforced" in advised.reasons[-1].message
        store.relabel(rule.id, level="block")
        assert cancel(store).verdict == "verify_first" and "--as-advice" in store.rules()[0].notices[0]
        store.accept(rule.id, as_advice=True)
        assert cancel(store) and store.rules()[0].held == "advice"

    def test_so_does_a_rule_from_format_1(self, path):
        path.write_bytes(gzip.decompress((STORES / "format-1.db.gz").read_bytes()))
        with heedful.open(path, unmatched="allow") as store:
            assert cancel(store).verdict == "verify_first"
            store.accept("shipped", as_advice=True)
            assert cancel(store)

    def test_an_import_says_what_is_not_enforced(self, store, tmp_path):
        (tmp_path / "p.md").write_text("- Never cancel an order that has already been shipped.\n- Never force-push.\n")
        imported = store.import_records(formats.read(tmp_path / "p.md"))
        assert imported.not_enforced == 1 and "not enforced" in imported.notices[0]
        assert [rule.source for rule in store.rules()] == [f"{tmp_path / 'p.md'}:{line}" for line in (1, 2)]

    def test_new_words_keep_the_triggers_and_suspend_what_loosens(self, store):
        store.grant(tool="*")
        store.remember("Never run `terraform destroy`.", id="r")
        store.add_trigger("r", tools="destroy_stack")
        store.exempt("r", "facts.is_test")
        store.remember("Never run `terraform apply`.", id="r")
        apply, test = ("Bash", {"command": "terraform apply"}), {"facts": {"is_test": True}}
        assert [one.status for one in store.triggers()] == ["unconfirmed"] * 2
        assert store.authorize("destroy_stack", **test).verdict == "block"
        assert store.authorize(*apply, **test).reasons[0].basis == "derived"
        assert len(store.accept("r")) == 2
        assert store.authorize("destroy_stack", **test) and store.authorize(*apply)

    def test_a_rule_reworded_into_a_plain_note_still_has_its_trigger(self, store):
        store.remember("Never open the till.", id="r")
        store.add_trigger("r", tools="open_till")
        assert store.remember("The till is by the door", id="r").level is None
        assert store.authorize("open_till").verdict == "block"
        store.accept("r")
        assert store.authorize("open_till").verdict == "block"

    def test_orphans_are_reported_and_forget_erases_them(self, store, rule, path):
        store.add_trigger(rule.id, 'facts.word == "quillwort"')
        store.retract(rule.id)
        assert store.triggers()[0].status == "orphaned" and "orphaned" in store.test_rules().failures[0]
        store.forget(rule.id)
        assert store.triggers() == [] and not any(
            b"quillwort" in f.read_bytes() for f in path.parent.glob("memory.db*")
        )

    def test_a_pattern_that_fits_no_known_tool_is_flagged(self, store, rule):
        store.add_trigger(rule.id, PENDING, tools="cancel_*")
        store.authorize("mcp__shop__cancel_order")
        assert '"*cancel_*"' in store.rules()[0].notices[0]
        assert store.rules(tools=["cancel_order"])[0].notices == ()

    def test_wording_that_allows_narrows_only_its_own_rule(self, store):
        store.remember("Never read `.env` files. `.env.example` is fine.")
        assert store.authorize("Read", {"file_path": ".env.example"})
        store.remember("Never read `.env.example`.")
        assert not store.authorize("Read", {"file_path": ".env.example"})

    def test_only_a_rules_own_namespace_changes_its_triggers(self, store, rule):
        trigger, child = store.add_trigger(rule.id, PENDING), store.namespace(("default", "ann"))
        for change in (child.exempt, child.add_trigger):
            with pytest.raises(heedful.RefusedError, match="read-only"):
                change(rule.id, "true")
        with pytest.raises(heedful.NotFoundError):
            child.remove_trigger(trigger.id)
        child.remember("The van is blue", id=rule.id, source="operator")
        child.exempt(rule.id, "true")
        assert cancel(child, **order(status="sent")).verdict == "block"
