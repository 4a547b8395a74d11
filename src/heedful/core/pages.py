"""Self-contained HTML reports. htpy escapes every string, so users' text stays text."""

import base64
import hashlib
import re
from collections.abc import Iterable

import htpy as h
from markupsafe import Markup

# Control codes, the marks that reorder a line, and halves of surrogate pairs.
_UNSEEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

STYLE = """
:root { color-scheme: light dark; --ink: #1d232a; --faint: #5b6570; --line: #d9dee3; --paper: #fff; --shade: #f3f5f7;
  --accent: #0b62c4; --good: #1a7f4b; --mild: #8a6100; --check: #8a3ffc; --bad: #c62828; }
@media (prefers-color-scheme: dark) { :root { --ink: #e3e7eb; --faint: #9aa5b1; --line: #353d46; --paper: #14181d;
  --shade: #1e242b; --accent: #6db3ff; --good: #55c98a; --mild: #e3b341; --check: #be95ff; --bad: #ff7b72; } }
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body { margin: 0 auto; padding: 1.5rem 1rem 4rem; max-width: 74rem; background: var(--paper); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: break-word; }
h1 { font-size: 1.6rem; margin: 0 0 .25rem; }
h2 { font-size: 1.2rem; margin: 2.25rem 0 .5rem; }
h3 { font-size: 1rem; margin: 1.25rem 0 .25rem; }
a { color: var(--accent); }
code, pre { font: .87em ui-monospace, monospace; }
pre { white-space: pre-wrap; background: var(--shade); padding: .6rem; border-radius: 4px; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: .35rem .6rem; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
thead th { color: var(--faint); font-size: .82rem; font-weight: 600; vertical-align: bottom; }
summary { cursor: pointer; }
select, input, button { font: inherit; max-width: 100%; }
.scroll { overflow-x: auto; }
.number { text-align: right; white-space: nowrap; }
.faint { color: var(--faint); }
.badge { border: 1px solid; border-radius: 1em; padding: 0 .5em; font-size: .82rem; white-space: nowrap; }
.allow, .answer { color: var(--good); }
.warn { color: var(--mild); }
.verify_first { color: var(--check); }
.block { color: var(--bad); }
"""


def table(headings: Iterable[str | h.Renderable], rows: h.Node, **attributes: str) -> h.Renderable:
    """A table of `tr` rows that scrolls sideways on a narrow screen. A heading is its text, or a whole `th`."""
    head = h.tr[(h.th[one] if isinstance(one, str) else one for one in headings)]
    return h.div(class_="scroll")[h.table(**attributes)[h.thead[head], h.tbody[rows]]]


def badge(action: str) -> h.Renderable:
    """An action or a verdict, in its colour."""
    return h.span(class_=f"badge {action}")[action]


def document(title: str, *body: h.Node, style: str = "", script: str = "") -> str:
    """A whole page. Its policy lets it load nothing, and run no script but this one."""
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src {script_source(script)}; base-uri 'none'"
    head = h.head[
        h.meta(charset="utf-8"),
        h.meta(http_equiv="Content-Security-Policy", content=policy),
        h.meta(name="viewport", content="width=device-width, initial-scale=1"),
        h.title[title],
        h.style[Markup(STYLE + style)],
    ]
    page = h.html(lang="en")[head, h.body[body, h.script[Markup(script)] if script else None]]
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], f"{page}\n")


def script_source(script: str) -> str:
    """How a content policy names one inline script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
