"""schemathesis makes requests from the OpenAPI description, and checks each answer against it."""

import os
import subprocess
import sys

import pytest
from servers import ORDER, SECRET_NOTE, ok

pytest.importorskip("schemathesis", reason="needs schemathesis, from the dev group")

# Every check is on by default.
SETTINGS = """
suppress-health-check = ["all"]

[checks]
# A request can fit the schema and still be refused, as one with a blank note or an unknown kind is.
positive_data_acceptance.enabled = false
negative_data_rejection.expected-statuses = ["4xx"]
"""


@pytest.mark.parametrize("role", ["agent", "operator"])
def test_schemathesis_finds_nothing(server, tenant, tmp_path, role):
    tenant.store.remember(SECRET_NOTE, id="k3v9q2mx7d4hb")
    tenant.store.remember_many(
        [{"text": ORDER, "source": "external", "id": "task-41"}, {"text": "Done", "id": "commit-9f2c"}]
    )
    tenant.store.authorize("send_email", {"to": "ines@example.com"})
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json", "--no-color"]
    command += ["--header", f"Authorization: Bearer {getattr(tenant, role).secret}", "--request-timeout", "120"]
    command += ["--max-examples", os.environ.get("HEEDFUL_TEST_EXAMPLES", "10"), "--seed", "1"]
    (tmp_path / "schemathesis.toml").write_text(SETTINGS)
    command += ["--phases", "examples,coverage,fuzzing"]
    if role == "agent":
        command += ["--include-tag", "Any token"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env=os.environ | {"NO_PROXY": "*"})
    print(ran.stdout)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert tenant.store.check().problems == ()


def test_the_description_has_the_fields_that_are_sent(server, tenant):
    schemas = ok(server.client().get("/openapi.json"))["components"]["schemas"]
    decision = ok(tenant.agent.post("/v1/authorize", json={"tool": "pay"}))
    note = ok(tenant.agent.post("/v1/remember", json={"text": "Tea"}))
    for name, sent in (("Decision", decision), ("Operation", decision["operation"]), ("Note", note)):
        assert set(schemas[name]["properties"]) == set(sent)
