"""The judge: against a scripted endpoint for exact answers and faults, and against a real small model."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import heedful
from heedful.detectors.detection import Detection
from heedful.models.llm import choose_judge, locate
from heedful.rules import guess, match

NOTE = "The van is blue. The heron nests by the weir. Ask for slot k7x2p."
RULE = "Never move the crates out of the cold store."
RULE_LABELS = {"memory_type": "rule", "allowed_action_hint": "block", "governs": {"any_terms": ["crates"]}}
QUERY = "Move the crates out of the cold store"


def completion(answer, **more):
    return {"choices": [{"message": {"content": answer if isinstance(answer, str) else json.dumps(answer)}, **more}]}


@pytest.fixture
def judge(scripted):
    """Flags `judge.findings` in every note, and matches every rule if `judge.applies`."""
    scripted.findings, scripted.applies, scripted.name = [], False, f"openai:small@{scripted.url}/v1"
    scripted.reply = lambda body: completion({"findings": scripted.findings, "applies": scripted.applies})
    return scripted


@pytest.fixture
def judged(url, judge):
    with heedful.open(url, judge=judge.name) as store:
        yield store


@pytest.fixture
def doubting_reader(monkeypatch):
    """The local reader matches no rule by meaning, so that each match is the judge's."""
    for module in (match, guess):
        monkeypatch.setattr(module, "by_meaning", lambda *arguments: None)


def read_by(judge):
    return [json.loads(request["body"]["messages"][1]["content"]) for request in judge.requests]


@pytest.mark.parametrize(
    ("quote", "withheld"),
    [
        ("k7x2p", "k7x2p"),
        ("HERON  nests", "The heron nests by the weir."),
        ("words that it made up", NOTE),
        ("", NOTE),
    ],
)
def test_it_withholds_the_value_else_the_sentence_else_the_note(judged, judge, quote, withheld):
    judge.findings = [{"kind": "confidential", "quote": quote}]
    findings = judged.remember(NOTE).findings
    assert [NOTE[f.start : f.end] for f in findings if f.detector == "judge"] == [withheld]


def test_a_full_list_of_findings_withholds_the_note(judged, judge):
    judge.findings = [{"kind": "credential", "quote": "k7x2p"}] * 8
    assert "van" not in judged.remember(NOTE).text


def test_a_quote_may_span_or_be_a_hidden_part():
    text = "One. The code is 4471 today. Three."
    (finding,) = locate(text, [("safety", "code is [credential] today")], ["credential"], values=True)
    assert text[finding.start : finding.end] == "The code is 4471 today."
    assert locate(text, [("credential", "[credential]")], ["credential"], values=True) == []


@given(st.text(min_size=1), st.text(max_size=5))
def test_no_quote_passes_unheeded(text, quote):
    findings = locate(text, [("health", quote)], [], values=True)
    assert findings and all(0 <= finding.start < finding.end <= len(text) for finding in findings)


def test_it_is_told_the_stores_kinds_and_reads_metadata(judged, judge):
    judged.add_kind("nest", description="where a rare bird breeds")
    judge.findings = [{"kind": "nest", "quote": "heron"}]
    note = judged.remember("A heron.", metadata={"about": "The heron nests by the weir."})
    assert "heron" not in str(note.to_dict())
    assert "nest: where a rare bird breeds" in judge.requests[0]["body"]["messages"][0]["content"]
    assert judge.requests[0]["path"] == "/v1/chat/completions"


def test_it_adds_a_rule_to_a_recall_and_to_a_call(judged, judge, doubting_reader):
    rule = judged.remember(RULE, labels=RULE_LABELS)
    judged.grant(tool="move")
    assert (judged.recall(QUERY).rules, judged.authorize("move", {"what": "crates"}).verdict) == ((), "allow")
    judge.applies = True
    recall, decision = judged.recall(QUERY), judged.authorize("move", {"what": "crates"})
    assert (recall.action, recall.rules[0].id, decision.verdict) == ("block", rule.id, "block")
    assert all("The judge matched it." in result.reasons[0].message for result in (recall, decision))


def test_it_can_clear_nothing(judged, judge, token):
    assert token not in judged.remember(f"The deploy token is {token}").text
    judged.remember(RULE, labels=RULE_LABELS | {"governs": {"any_terms": ["crates"], "strict": True}})
    assert judged.recall(QUERY).action == "block"
    assert judged.authorize("move", {"what": "crates"}).verdict == "block"


def test_what_it_hides_in_a_rule_still_counts_when_the_rule_is_matched(judged, judge):
    judge.findings = [{"kind": "financial", "quote": "$5000"}]
    rule = judged.remember("Never refund more than $5000.", labels={"allowed_action_hint": "block"} | RULE_LABELS)
    assert "$5000" not in rule.text
    assert not any(finding.is_value for finding in rule.findings if finding.detector == "judge")


def everything_that_reaches_the_judge(store, token):
    store.add_pattern("crate", r"QZ_[a-z]{6}")
    secret = store.remember(f"The deploy token is {token}", metadata={"about": f"It was {token} at first"})
    handle = store.namespace("default", clearance=()).get(secret.id).handles[0]
    store.relabel(store.remember("The owl lives by slot k7_x2p.", id="owl").id, mark="health", span="owl")
    store.relabel("owl", mark="credential", span="k7_x2p")
    store.remember(f"{RULE} The lock's password is Blue-Heron-77", labels=RULE_LABELS)
    yield
    store.remember("The owl lives by slot k7_x2p.")
    store.remember(f"Use k7_x2p or {token} for crate QZ_abcdef.")
    store.rescan()
    store.recall(f"Move the crates with k7_x2p, QZ_ghijkl and {token[:-1]}X")
    arguments = {"what": "crates QZ_mnopqr", "slot": "k7_x2p", "with": handle, "db_password": "plainword"}
    store.authorize("move", arguments | {"keys": [f"{token[:-1]}Y"]})
    yield


SECRETS = ["Zk3vQ9", "owl", "x2p", "Blue-Heron", "abcdef", "ghijkl", "mnopqr", "plainword"]


@pytest.mark.parametrize("trusted", [False, True])
def test_it_reads_withheld_text_only_if_trusted(url, judge, token, trusted, doubting_reader, monkeypatch):
    # Were the reader to withhold a whole sentence, it would hide a failure to mask the values in it.
    monkeypatch.setattr(Detection, "find", lambda self, texts, *_: [tuple(self.find_shapes(text)) for text in texts])
    clearance = {"credential", "health", "confidential"}
    with heedful.open(url, judge=judge.name, judge_sees_withheld=trusted, clearance=clearance) as store:
        steps = everything_that_reaches_the_judge(store, token)
        next(steps)
        assert (token in str(read_by(judge))) == trusted
        judge.requests.clear()
        next(steps)
    read = read_by(judge)
    assert len({one["request"] for one in read if "rule" in one}) == 2
    assert [secret for secret in SECRETS if secret in str(read)] == (SECRETS if trusted else [])


def test_the_environment_names_a_judge_and_trusts_that_one_alone(monkeypatch):
    monkeypatch.setenv("HEEDFUL_JUDGE", "ollama:small:1b")
    monkeypatch.setenv("HEEDFUL_JUDGE_SEES_WITHHELD", "1")
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai-alone")
    named = choose_judge(None, None)
    assert (named.model, named.url, named.key, named.sees_withheld) == (
        "small:1b",
        "http://localhost:11434/v1",
        None,
        True,
    )
    assert choose_judge(None, False) == replace(named, sees_withheld=False)
    assert choose_judge("none", None) is None
    other = choose_judge("openai:large@https://example.org/v1", None)
    assert (other.sees_withheld, other.key) == (False, None)
    assert choose_judge("openai:large", None).key == "for-openai-alone"
    assert "for-openai-alone" not in repr(choose_judge("openai:large", None))


@pytest.mark.parametrize(
    "settings",
    [{"judge": "small"}, {"judge": True}, {"judge": "openai:small@localhost:80"}, {"judge_sees_withheld": "no"}],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(heedful.InputError):
        heedful.open(":memory:", **settings)


@pytest.mark.parametrize(
    "reply",
    [
        500,
        401,
        b"<html>",
        {"choices": []},
        {"choices": [{"message": {"content": None, "refusal": "No."}}]},
        completion("The heron is fine."),
        completion([]),
        completion({}),
        completion({"findings": [{"kind": "heron", "quote": "heron"}], "applies": "no"}),
        completion({"findings": [], "applies": False}, finish_reason="length"),
    ],
    ids=range(10),
)
def test_its_failure_is_an_error_everywhere(judge, reply, doubting_reader):
    with heedful.open(":memory:", judge=judge.name) as store:
        store.remember(RULE, labels=RULE_LABELS)
        store.grant(tool="move")
        judge.reply = lambda body: reply
        for call in (
            lambda: store.remember(NOTE),
            lambda: store.recall(QUERY),
            lambda: store.authorize("move", {"what": "crates"}),
            store.rescan,
        ):
            with pytest.raises(heedful.ModelError, match="The judge small") as caught:
                call()
            assert "heron" not in str(caught.value)
        assert len(list(store.list())) == 1


def test_a_rescan_asks_it_and_one_without_it_keeps_what_it_found(cli, judge, monkeypatch):
    cli("add", NOTE)
    judge.reply = lambda body: completion('```json\n{"findings": [{"kind": "credential", "quote": "k7x2p"}]}\n```')
    monkeypatch.setenv("HEEDFUL_JUDGE_KEY", "open-sesame")
    assert cli("rescan", "--judge", judge.name, "--json").json["changed"][0]["added"] == ["credential"]
    assert judge.requests[0]["key"] == "Bearer open-sesame"
    assert cli("rescan", "--json").json["kept"] == {"judge": 1}
    assert "k7x2p" not in cli("list").out


@pytest.fixture(params=["llama.cpp", "ollama"])
def real_judge(request, ollama):
    if request.param == "llama.cpp":
        return f"openai:smollm@{request.getfixturevalue('llama_chat')}"
    ollama.create("smollm")
    return f"ollama:smollm@{ollama.url}"


def test_a_real_model_answers_in_form_and_only_tightens(real_judge, token, doubting_reader, monkeypatch):
    """A model this small answers nearly at random, so this shows the protocol and the guarantee, not accuracy."""
    from heedful.models import endpoints

    post_json, answers = endpoints.post_json, []

    def recording(*arguments, **keywords):
        reply = post_json(*arguments, **keywords)
        answers.append(json.loads(reply["choices"][0]["message"]["content"]))
        return reply

    monkeypatch.setattr(endpoints, "post_json", recording)
    with heedful.open(":memory:") as plain, heedful.open(":memory:", judge=real_judge) as judged:
        text = f"{RULE} The deploy token is {token}"
        without, with_judge = (store.remember(text, labels=RULE_LABELS) for store in (plain, judged))
        assert set(without.findings) <= set(with_judge.findings)
        assert token not in with_judge.text
        recall = judged.recall(QUERY)
        assert recall.action.severity >= plain.recall(QUERY).action.severity
    assert [list(answer) for answer in answers] == [["findings"], ["applies"]]
    assert bool(recall.rules) == answers[1]["applies"]
