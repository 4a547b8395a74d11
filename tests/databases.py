"""Fixtures for a store on each back end. `.ci/setup.d/postgres.sh` starts the Postgres server that they look for."""

import os
import secrets

import pytest

# These test a decision or an adapter, and reach the database only by calls that others test on every back end.
ABOVE_STORAGE = {
    "tests/integrations/test_mcp.py",
    "tests/integrations/test_openai_agents.py",
    "tests/integrations/test_pydantic_ai.py",
    "tests/recall/test_everyday_cases.py",
    "tests/rules/test_guesses.py",
    "tests/rules/test_requests.py",
}


@pytest.fixture(scope="session")
def postgres_server():
    """The server's URL."""
    pytest.importorskip("psycopg", reason='needs the postgres extra: pip install ".[postgres]"')
    if not (server := os.environ.get("HEEDFUL_TEST_POSTGRES")):
        pytest.skip("needs a Postgres server in HEEDFUL_TEST_POSTGRES: source .ci/setup.d/postgres.sh")
    return server


@pytest.fixture(scope="session")
def postgres_admin(postgres_server):
    import psycopg

    with psycopg.connect(postgres_server, autocommit=True) as connection:
        yield connection


@pytest.fixture
def new_postgres_url(postgres_server, postgres_admin):
    """Gives the URL of a schema that does not exist yet, and drops it after the test."""
    schemas = []

    def new():
        schemas.append(f"test_{secrets.token_hex(8)}")
        return f"{postgres_server}{'&' if '?' in postgres_server else '?'}schema={schemas[-1]}"

    yield new
    for schema in schemas:
        postgres_admin.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")


@pytest.fixture
def postgres_url(new_postgres_url):
    return new_postgres_url()


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def url(request, tmp_path, monkeypatch, _own_surroundings):
    """Where a test's store lives, and the command line's default. Tests that use it must hold on every back end."""
    location = str(tmp_path / "memory.db") if request.param == "sqlite" else request.getfixturevalue("postgres_url")
    monkeypatch.setenv("HEEDFUL_STORE", location)
    return location


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if not (_is_on_postgres(item) and _sqlite_is_enough(item))]


def _is_on_postgres(item):
    return hasattr(item, "callspec") and item.callspec.params.get("url") == "postgres"


def _sqlite_is_enough(item):
    """A test that also asks for `path` is about SQLite's file."""
    return "path" in item.fixturenames or item.nodeid.partition("::")[0] in ABOVE_STORAGE
