"""Which tests a run takes, and how.

`pytest` alone is the quick run: in parallel, without the slow tests. Name files or folders to run all their tests.
"""

import os
import sys

import pytest

# Whatever uses one of these is slow: it needs a server, a browser, another program or ../shared.
SLOW_FIXTURES = {"browser", "ollama", "postgres_server", "resident", "server", "shared", "written"}


def _names_no_tests(config):
    return config.args_source is not pytest.Config.ArgsSource.ARGS


def pytest_xdist_auto_num_workers(config):
    """Each worker loads the model and collects every test, so more than a few gain nothing."""
    return min(os.cpu_count() or 1, 4) if _names_no_tests(config) else 0


def pytest_configure(config):
    if _names_no_tests(config) and not config.option.markexpr:
        config.option.markexpr = "not slow"
    # Hundreds of processes are started. Each would compile all that it imports, and spin up BLAS threads.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
