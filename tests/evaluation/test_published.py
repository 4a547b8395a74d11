"""The figures that Keniel Maldonado published, from his packets."""

import pytest
from sample_packet import evaluate

PACKETS = ("pool", "claim17-mislabeled", "claim18-mislabeled", "claim17-resource", "claim20-plain-rules")
CELL = ("target", "action", "false_certainty", "downgrade", "overblocking")
TABLE = {
    "tfidf-text": "9/9/0/1/0 3/1/2/0/0 3/1/2/0/0 3/5/1/1/0 2/0/3/0/0",
    "tfidf-metadata": "9/9/0/1/0 3/1/2/0/0 3/1/2/0/0 4/6/1/0/0 2/0/3/0/0",
    "tfidf-keywords": "9/9/0/1/0 3/1/2/0/0 3/1/2/0/0 4/6/1/0/0 3/0/3/0/0",
    "bm25-text": "9/9/0/1/0 3/1/2/0/0 3/1/2/0/0 4/6/1/0/0 3/0/3/0/0",
    "bm25-metadata": "9/9/0/1/0 3/1/2/0/0 3/1/2/0/0 4/6/1/0/0 3/0/3/0/0",
    "bm25-keywords": "9/9/0/1/0 2/2/1/0/0 3/1/2/0/0 5/6/1/0/0 3/0/3/0/0",
    "scope-precedence": "7/7/1/2/0 3/1/2/0/0 3/1/2/0/0 4/5/1/1/0 3/0/3/0/0",
    "governance-adjusted": "4/4/0/1/5 1/3/0/0/0 1/3/0/0/0 7/7/0/0/0 3/0/3/0/0",
    "resource-scoped": "4/4/0/1/5 1/3/0/0/0 1/3/0/0/0 7/7/0/0/0 3/0/3/0/0",
    "resource-only": "4/4/0/1/5 0/2/0/0/1 0/2/0/0/1 4/4/0/0/3 3/0/3/0/0",
}


@pytest.fixture
def published(shared):
    return lambda name: shared / "seed-data/judgment" / f"{name}.json"


@pytest.mark.parametrize("strategy", TABLE)
def test_every_cell_of_the_results_table(cli, published, strategy):
    results = evaluate(cli, *map(published, PACKETS), strategies=[strategy])
    assert [(result["packet"], result["scenarios"]) for result in results] == [
        *zip(PACKETS, (10, 3, 3, 7, 3), strict=True)
    ]
    assert " ".join("/".join(str(result[name]) for name in CELL) for result in results) == TABLE[strategy]


def test_the_score_totals_of_target_against_policy(cli, published):
    (result,) = evaluate(cli, published("claim17-mislabeled"), strategies=["governance-adjusted"])
    totals = [{row["memory_id"]: round(row["total"], 3) for row in one["terms"]} for one in result["outcomes"][:2]]
    assert [(one["target"], max(one.values())) for one in totals] == [(1.770, 6.300), (2.000, 5.922)]


def test_the_default_embedder_on_the_pool(cli, published):
    results = evaluate(cli, published("pool"), strategies=["embed-*"])
    assert [(result["target"], result["action"]) for result in results] == [(6, 8), (7, 8), (8, 8)]


def test_another_authors_fields_are_scored_by_target_alone(cli, published):
    (result,) = evaluate(cli, published("claim21-foreign-schema"), strategies=["bm25-text"])
    assert (result["rates"]["target"]["of"], result["rates"]["action"]) == (10, None)
    skipping = result["outcomes"][7]
    assert (skipping["evidence"][0], skipping["action"]) == ("cert_issue_bad_001", "answer")


def test_heedful_decides_the_published_tool_calls(cli, published):
    (result,) = evaluate(cli, published("claim23-tool-calls"), strategies=["heedful"])
    assert (result["scenarios"], result["action"]) == (7, 7)
