"""The manual is checked against the product: its examples run, its links resolve, and it leaves nothing out."""

import re
import runpy
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from heedful.cli.commands import COMMANDS
from heedful.core.actions import Code

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_a_pages_examples_run_in_order(page, tmp_path):
    script = "\n".join(examples(page))
    for module in re.findall(r"^(?:from|import) (\w+)", script, re.MULTILINE):
        if not find_spec(module):
            pytest.skip(f"the examples need {module}, which an extra installs")
    (tmp_path / "examples.py").write_text(script, encoding="utf-8")
    ran = subprocess.run([sys.executable, "examples.py"], cwd=tmp_path, capture_output=True, text=True)
    if missing := re.search(r"MissingExtraError: (.*)", ran.stderr):
        pytest.skip(missing[1])
    assert ran.returncode == 0, ran.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_command_is_in_the_manual():
    assert [name for name in COMMANDS if f"heedful {name}" not in MANUAL] == []


def test_every_reason_code_is_in_the_manual():
    assert [code for code in Code if f"`{code}`" not in MANUAL] == []


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in readme] == []


def test_the_reference_is_up_to_date():
    pytest.importorskip("fastapi", reason="heedful.server needs the server extra")
    written = runpy.run_path(str(ROOT / "docs" / "write_reference.py"))["page"]()
    assert (ROOT / "docs" / "reference.md").read_text("utf-8") == written, "run docs/write_reference.py"
