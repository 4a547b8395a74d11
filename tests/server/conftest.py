import os

import pytest

pytest.importorskip("fastapi", reason='needs the server extra: pip install ".[server]"')

from servers import serving


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for most tests, each of which has namespaces of its own."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("HEEDFUL_") and name != "HEEDFUL_MODEL_DIR":
                patch.delenv(name)
        with serving(tmp_path_factory.mktemp("served") / "memory.db", "--allow-host", "memory.example") as running:
            patch.undo()
            yield running
            assert "Traceback" not in running.log.read_text()


@pytest.fixture
def tenant(server):
    return server.tenant()
