"""Which tests a run takes, and how.

`pytest` alone is the quick run: in parallel, without the slow tests. Name files or folders to run all their tests.
"""

import os
import sys
from pathlib import Path

import pytest

# Whatever uses one of these is slow: it needs a server, a browser, another program or ../shared.
SLOW_FIXTURES = {"browser", "ollama", "postgres_server", "resident", "server", "shared", "written"}


def pytest_addoption(parser):
    parser.addoption("--passed", type=Path, metavar="FILE", help="leave out the tests in FILE, and add those that pass")
    parser.addoption("--no-skips", action="store_true", help="fail a test that lacks something it needs")


def _names_no_tests(config):
    return config.args_source is not pytest.Config.ArgsSource.ARGS


def pytest_xdist_auto_num_workers(config):
    """Each worker loads the model and collects every test, so more than a few gain nothing."""
    return min(os.cpu_count() or 1, 4) if _names_no_tests(config) else 0


def pytest_configure(config):
    if _names_no_tests(config) and not config.option.markexpr:
        config.option.markexpr = "not slow"
    if config.option.passed:
        config.pluginmanager.register(Passed(config))
    if config.option.no_skips:
        config.pluginmanager.register(NoSkips())
    # Hundreds of processes are started. Each would compile all that it imports, and spin up BLAS threads.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)


class Passed:
    """Lets a second run take all that the first left out or skipped, whatever the reason."""

    def __init__(self, config):
        self._file = config.option.passed
        self._passed = set(self._file.read_text("utf-8").splitlines()) if self._file.exists() else set()

    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if item.nodeid not in self._passed]

    def pytest_runtest_logreport(self, report):
        if report.when == "call" and report.passed:
            self._passed.add(report.nodeid)

    def pytest_sessionfinish(self, session):
        if not hasattr(session.config, "workerinput"):
            self._file.write_text("\n".join(sorted(self._passed)), "utf-8")


class NoSkips:
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item):
        report = yield
        # No script can install ../shared. `.ci/run` ends by saying that it is missing.
        return report if "shared" in item.fixturenames else self._fail_if_skipped(report)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(self):
        return self._fail_if_skipped((yield))

    def _fail_if_skipped(self, report):
        if report.skipped and not hasattr(report, "wasxfail"):
            report.outcome, report.longrepr = "failed", f"{report.longrepr[2]} (--no-skips)"
        return report
