"""An audit's report as one HTML page."""

from itertools import groupby

from heedful.auditing.reports import CHECKS, Problem, Quote, Report, Severity
from heedful.core.pages import Markup, document, table, tag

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
        tag(
            "tr",
            tag("td", _badge(severity)),
            tag("td", tag("a", CHECKS[check].title, href=f"#{severity}-{check}")),
            tag("td", f"{len(found):,}"),
        )
        for severity, check, found in groups
    ]
    files = (tag("tr", tag("td", name), tag("td", kind)) for name, kind in report.files.items())
    return document(
        "Memory audit",
        tag("h1", "Memory audit"),
        tag("p", report.summary, " Sensitive text is replaced by its kind."),
        (tag("p", notice, class_="warn") for notice in report.notices),
        table(("severity", "what", "findings"), contents) if contents else None,
        (_section(*group) for group in groups),
        tag("details", tag("summary", tag("h2", "Files read")), table(("file", "format"), files)),
        style=_STYLE,
    )


def _badge(severity: Severity) -> Markup:
    return tag("span", str(severity), class_=f"badge {severity}")


def _section(severity: Severity, check: str, found: list[Problem]) -> Markup:
    return tag(
        "details",
        tag("summary", tag("h2", CHECKS[check].title), " ", _badge(severity)),
        tag("p", CHECKS[check].cure, class_="faint"),
        (
            tag(
                "article",
                tag("p", one.message, " ", tag("code", one.code, class_="faint", title="For --accept")),
                (_quote(quote) for quote in (one.note, one.other) if quote),
            )
            for one in found
        ),
        id=f"{severity}-{check}",
        open=True,
    )


def _quote(quote: Quote) -> Markup:
    return tag("blockquote", tag("code", quote.place), quote.text)
