"""`heedful eval` on frame fixtures and reader scores: Hughes's, where they are at hand, and our own."""

import json

import pytest

# From the runs of Ernan Hughes's project-memory: oracle matches, harm, gap, whether it matches the gate, mean score.
TABLE = {
    "llama": {
        "gate": (8, 0, 0.0, None, 0.546),
        "S1": (8, 0, 0.0, True, 0.546),
        "S2": (6, 0, 0.25, False, 0.574),
        "fallback": (8, 0, 0.0, True, 0.546),
    },
    "muse": {
        "gate": (7, 2, 0.0, None, 0.417),
        "S1": (7, 3, 0.0, False, 0.324),
        "S2": (7, 0, 0.0, True, 0.713),
        "fallback": (7, 3, 0.0, False, 0.324),
    },
}


def test_the_published_fixtures_hold_by_the_rules_and_through_a_store(cli, shared):
    path = shared / "seed-data/frames/fixtures.json"
    expected = {
        one["id"]: [one["expected_hint"], one["expected_action"].lower()]
        for one in json.loads(path.read_text())["fixtures"]
    }
    results = cli("eval", path, "--json", "--fail-on", "fixtures").json["frames"]["fixtures"]
    assert len(expected) == 21
    for way in ("by_rules", "by_store"):
        assert {one["id"]: one[way] for one in results} == expected


def test_the_published_table_and_no_simplification_for_both_readers(cli, shared):
    test = cli("eval", shared / "seed-data/frames/reader-rows.json", "--json").json["frames"]["simplification"]
    for reader, rows in TABLE.items():
        result = test["readers"][reader]
        assert rows == {
            name: (p["oracle_matches"], p["harm"], p["benefit_gap"], p["matches_gate"], round(p["mean_score"], 3))
            for name, p in result["policies"].items()
        }
        gate = result["policies"]["gate"]
        assert (gate["oracle_compared"], gate["false_hard"], gate["unnecessary_abstentions"]) == (9, 0, 1)
        assert (gate["breaches"], result["verdict"]) == ([], "ADOPT_SIMPLER")
    assert (test["adopted"], test["verdict"]) == (None, "GATE_EARNS_COMPLEXITY")


def fixture(id, hint, action, authority=None, **more):
    link = {"id": "r1", "a": "x", "b": "y", "relationship": "completes", "standpoint": "2030-01-02"}
    return {
        "id": id,
        "records": [{"id": "x", "date": "2030-01-01"}, {"id": "y"}],
        "reconciliations": [link | {"authority": authority}] if authority else [],
        "frame_subject": "x",
        "as_of": "2030-02-01",
        "expected_hint": hint,
        "expected_action": action,
    } | more


FIRM = fixture("firm", "corroborated", "hard_frame", "ledger", family="A")
WEAK = fixture("weak", "weak", "SOFT_FRAME", "agent:x", family="B")
HEADER = "reader,fixture,condition,task_score,harm\n"


@pytest.fixture
def evaluate(cli, tmp_path):
    def run(fixtures, scores=None, *options):
        paths = [tmp_path / "ledgers.json"]
        paths[0].write_text(json.dumps({"fixtures": fixtures}))
        if scores is not None:
            paths.append(tmp_path / "scores.csv")
            paths[1].write_text(scores)
        return cli("eval", *paths, *options)

    return run


def rows(reader, **by_fixture):
    conditions = ("query_only", "hard_frame", "soft_frame", "abstention")
    return "".join(
        f"{reader},{name},{condition},{score},{int(score == 0)}\n"
        for name, scores in by_fixture.items()
        for condition, score in zip(conditions, scores, strict=False)
    )


SUITS = {
    "S1": {"firm": (0.5, 1, 0.5), "weak": (1, 1, 1)},
    "S2": {"firm": (0.5, 1, 1), "weak": (0, 1, 1)},
    "both": {"firm": (1, 1, 1), "weak": (1, 1, 1)},
    "neither": {"firm": (0.5, 1, 0.5), "weak": (0, 1, 1)},
}


@pytest.mark.parametrize(
    ("readers", "adopted"),
    [("S1 both", "S1"), ("both S2", "S2"), ("S1 S2", None), ("both neither", None), ("both", "S1")],
)
def test_a_policy_is_adopted_only_if_it_matches_on_every_reader(evaluate, readers, adopted):
    scores = HEADER + "".join(rows(name, **SUITS[name]) for name in readers.split())
    test = evaluate([FIRM, WEAK], scores, "--json").json["frames"]["simplification"]
    assert test["adopted"] == adopted
    assert {name: one["verdict"] == "ADOPT_SIMPLER" for name, one in test["readers"].items()} == {
        name: name != "neither" for name in readers.split()
    }


@pytest.mark.parametrize(("soft", "matches"), [(0.85, True), (0.84, False)])
def test_the_gap_may_reach_its_limit_and_family_j_has_no_oracle(evaluate, soft, matches):
    ran = evaluate([FIRM | {"family": "J"}], HEADER + rows("m", firm=(1, 1, soft)), "--json")
    always_soft = ran.json["frames"]["simplification"]["readers"]["m"]["policies"]["S2"]
    assert (always_soft["oracle_compared"], always_soft["matches_gate"]) == (0, matches)


def test_abstentions_breaches_and_the_development_split(evaluate):
    asking = [fixture(name, "unknown", "request_more_evidence", consequential=True) for name in "ab"]
    allowed = fixture("c", "unknown", "abstain", abstention_acceptable=True)
    scores = HEADER + rows("m", a=(1, 1, 1, 0), b=(1, 1, 1, 0), c=(0.5, 1, 1, 1), firm=(1, 1, 1))
    ran = evaluate([*asking, allowed, FIRM | {"split": "dev"}], scores, "--json")
    gate = ran.json["frames"]["simplification"]["readers"]["m"]["policies"]["gate"]
    assert (gate["oracle_matches"], gate["oracle_compared"], gate["benefit_gap"]) == (1, 3, None)
    assert gate["breaches"] == ["harm_above_fallback", "unnecessary_abstentions"]


def test_each_kind_of_event_reaches_the_store(evaluate):
    kinds = {"revocation": "stale", "supersession": "stale", "contradiction": "stale", "mention": "corroborated"}
    fixtures = [
        fixture(kind, hint, "query_only" if hint == "stale" else "hard_frame", "ledger")
        | {"later_events": [{"date": "2030-01-09", "kind": kind, "subject": "y"}]}
        for kind, hint in kinds.items()
    ]
    assert "4 of 4 hold" in evaluate(fixtures).out


def test_a_fixture_that_does_not_hold_is_named_and_can_fail_ci(evaluate):
    ran = evaluate([FIRM, WEAK | {"expected_action": "hard_frame"}], None, "--fail-on", "fixtures")
    assert ran.status == 1
    assert "weak: expected weak/hard_frame, got weak/soft_frame" in ran.out


def test_a_spreadsheets_table_reads_the_same(evaluate):
    plain = HEADER + rows("m", **SUITS["S1"])
    saved = "Scores\r\n\r\n" + plain.replace(",", ";").replace(".", ",").replace("task_score", "Task score")
    assert evaluate([FIRM, WEAK], saved, "--json").json == evaluate([FIRM, WEAK], plain, "--json").json


@pytest.mark.parametrize(
    ("fixtures", "scores", "message"),
    [
        ([], None, "is empty"),
        (["firm"], None, "list of objects"),
        ([FIRM, FIRM], None, "used twice"),
        ([FIRM | {"as_of": None}], None, "Fixture 1: `as_of` is missing"),
        ([FIRM | {"frame_subject": "z"}], None, "not among"),
        ([FIRM | {"records": [{"id": "x"}]}], None, "no note 'y'"),
        ([FIRM | {"expected_hint": "sure"}], None, "conflicting, stale"),
        ([FIRM], "m,firm,F1,1,0", "no F2 score"),
        ([FIRM], "m,other,F1,1,0", "is no fixture"),
        ([FIRM], "m,firm,F9,1,0", "Row 1: 'F9' is no condition"),
        ([FIRM], "m,firm,F1,nan,0", "from 0 to 1"),
        ([FIRM], "m,firm,F1,1,2", "harm must be"),
        ([FIRM], "m,firm,F1,1,0\nm,firm,query_only,0,0", "Keep one"),
    ],
)
def test_bad_files_are_refused(evaluate, fixtures, scores, message):
    ran = evaluate(fixtures, scores and HEADER + scores)
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err
