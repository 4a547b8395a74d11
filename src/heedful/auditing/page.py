"""An audit's report as one HTML page."""

from itertools import groupby

import htpy as h

from heedful.auditing.reports import CHECKS, Problem, Quote, Report, Severity
from heedful.core.pages import document, table

_STYLE = """
.critical, .high { color: var(--bad); }
.critical { font-weight: 700; }
.medium { color: var(--mild); }
.low { color: var(--faint); }
article { border-top: 1px solid var(--line); padding: .6rem 0; overflow-wrap: anywhere; }
article p { margin: 0; }
blockquote { margin: .3rem 0; padding: .3rem .7rem; background: var(--shade); border-radius: 4px; }
blockquote code { display: block; color: var(--faint); }
details { margin-top: 1.5rem; }
summary h2 { display: inline; }
"""


def page(report: Report) -> str:
    groups = [(*key, list(group)) for key, group in groupby(report.findings, lambda one: (one.severity, one.check))]
    contents = [
        h.tr[
            h.td[_badge(severity)], h.td[h.a(href=f"#{severity}-{check}")[CHECKS[check].title]], h.td[f"{len(found):,}"]
        ]
        for severity, check, found in groups
    ]
    files = (h.tr[h.td[name], h.td[kind]] for name, kind in report.files.items())
    return document(
        "Memory audit",
        h.h1["Memory audit"],
        h.p[report.summary, " Sensitive text is replaced by its kind."],
        (h.p(class_="warn")[notice] for notice in report.notices),
        table(("severity", "what", "findings"), contents) if contents else None,
        (_section(*group) for group in groups),
        h.details[h.summary[h.h2["Files read"]], table(("file", "format"), files)],
        style=_STYLE,
    )


def _badge(severity: Severity) -> h.Renderable:
    return h.span(class_=f"badge {severity}")[str(severity)]


def _section(severity: Severity, check: str, found: list[Problem]) -> h.Renderable:
    return h.details(id=f"{severity}-{check}", open=True)[
        h.summary[h.h2[CHECKS[check].title], " ", _badge(severity)],
        h.p(class_="faint")[CHECKS[check].cure],
        (
            h.article[
                h.p[one.message, " ", h.code(class_="faint", title="For --accept")[one.code]],
                (_quote(quote) for quote in (one.note, one.other) if quote),
            ]
            for one in found
        ),
    ]


def _quote(quote: Quote) -> h.Renderable:
    return h.blockquote[h.code[quote.place], quote.text]
