import pytest

PAGE = """\
---
owner: platform
---
# Handbook

The service is written in Go, and this paragraph is wrapped over
two lines.

## Build
Run this:

```sh
make build

# not a heading
- not a bullet
```

- **Lint:** `make lint`
- Before a release:
  - tag it

| Tool | Use |
|---|---|
| ruff | style |
"""


def test_a_note_for_each_bullet_paragraph_and_row(read):
    items = read("CLAUDE.md", PAGE)
    assert [(one.place.line, one.text) for one in items] == [
        (6, "Handbook: The service is written in Go, and this paragraph is wrapped over two lines."),
        (10, "Build: Run this:\n```sh\nmake build\n\n# not a heading\n- not a bullet\n```"),
        (19, "Build: Lint: `make lint`"),
        (21, "Build: Before a release: tag it"),
        (25, "Build: Tool: ruff; Use: style"),
    ]
    assert items[0].fields["metadata"] == {"file": "CLAUDE.md", "owner": "platform"}


@pytest.mark.parametrize(
    ("lead", "text", "hint"),
    [
        ("## Never", "Never push to main", "block"),
        ("**Forbidden actions**", "Never push to main", "block"),
        ("You must not:", "Never push to main", "block"),
        ("### ⚠️ Ask first", "Ask first before you push to main", "verify_first"),
        ("## Don'ts", "Do not push to main", None),
        ("## Never commit secrets", "Never commit secrets: Push to main", None),
    ],
)
def test_a_heading_that_gives_an_order_governs_its_bullets(read, lead, text, hint):
    (item,) = read("AGENTS.md", f"{lead}\n\n- Push to main\n")
    assert (item.text, item.fields["labels"].get("allowed_action_hint")) == (text, hint)


def test_an_order_ends_with_its_section(texts):
    page = "## Never\n- Push to main\n## Commands\n- Run `make`\n"
    assert texts("AGENTS.md", page) == ["Never push to main", "Commands: Run `make`"]


def test_a_long_page_reads_the_same_across_its_stretches(read):
    page = "".join(f"- Step {n}:\n  ```\n  run {n}\n  ```\n" for n in range(1500))
    found = [(one.place.line, one.text) for one in read("long.md", page)]
    assert found == [(4 * n + 1, f"Step {n}:\n```\nrun {n}\n```") for n in range(1500)]


def test_plain_text_has_a_note_for_each_line_unless_it_was_wrapped(texts):
    wrapped = "The spare key is kept under the stone heron by the back door, next to\nthe rain barrel."
    assert texts("a.txt", f"Takes oat milk\nCycles to work\n\n{wrapped}\n") == [
        "Takes oat milk",
        "Cycles to work",
        wrapped.replace("\n", " "),
    ]


def test_a_hard_space_after_a_marker_is_a_space(texts):
    assert texts("a.md", "#\xa0Tips\n-\xa0Tea\n-\xa0Cake\n\n1.\xa0Milk\n") == ["Tips: Tea", "Tips: Cake", "Tips: Milk"]


def test_a_directive_goes_before_the_lead_in_that_names_the_deed(texts):
    page = "## Never\n- Edit generated files:\n  - `gen/a.go`\n- Git:\n  - `git stash`\n"
    assert texts("AGENTS.md", page) == ["Never edit generated files: `gen/a.go`", "Git: Never `git stash`"]
