"""Markdown: a note for each bullet, paragraph and table row, with its heading. Code blocks stay whole."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise
from pathlib import PurePath
from typing import Any

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from heedful.core.errors import InputError
from heedful.core.imports import HEADING, Item, Place
from heedful.core.text import sentence_spans
from heedful.formats import headings
from heedful.formats.decoding import TextFile, too_long
from heedful.formats.options import MAX_NESTING, MAX_RECORD

_LINES_AT_ONCE = 2_000
_FRONT_MATTER_LINES = 200
_SHORT = 80
_LONGEST_LEAD = 300
_BOLD = re.compile(r"(?<![\w*`/])\*\*(?=[^\s*/])([^*\n]{1,300})(?<=\S)\*\*(?![\w*/])")
_POINTS_AHEAD = re.compile(r"\b(?:the following|these)\b.*\b(?:fine|ok|okay|allowed|permitted)\b", re.IGNORECASE)
_TAG_ALONE = re.compile(r"</?[A-Za-z][\w-]*>")
_OTHER_BULLET = re.compile(r"^(\s*)[•◦▪‣–]\s")
# Text pasted from a web page has these, and Markdown then sees no bullet or heading.
_HARD_SPACE = re.compile(r"^(\s*(?:[-*+]|#{1,6}|\d{1,3}[.)]))[\xa0\u202f]")


@dataclass(frozen=True, slots=True)
class _Block:
    kind: str
    """heading, text, code, row or rule (a horizontal one)."""
    line: int
    text: str
    depth: int
    """A heading's level; for the others, how many lists they are in."""
    opens_item: bool = False
    written: str = ""


@dataclass(frozen=True, slots=True)
class _Lead:
    """A line that introduces the blocks at `depth`, or deeper."""

    text: str
    depth: int


def read(file: TextFile) -> Iterator[Item]:
    lines = file.lines()
    head = list(islice(lines, _FRONT_MATTER_LINES))
    front, used = _front_matter(head)
    metadata = {"file": PurePath(file.name).name} | front
    for number, line in enumerate(head[:used], 1):
        if line.strip() != "---":
            yield Item(Place(file.name, number), line.strip(), in_document=True, aside=HEADING)
    for block, placed, aside in _notes(_joined(_blocks(file.name, chain(head[used:], lines), used))):
        fields = {"metadata": metadata, "labels": placed.labels}
        place = Place(file.name, block.line)
        yield Item(place, placed.text, fields, lead=placed.lead, in_document=True, written=block.written, aside=aside)


def _front_matter(head: Sequence[str]) -> tuple[dict[str, Any], int]:
    ends = [number for number, line in enumerate(head) if line.rstrip() == "---"]
    if len(ends) < 2 or ends[0] != 0:
        return {}, 0
    text = "".join(head[1 : ends[1]])
    if not re.match(r"\s*[\w-]+:", text):
        return {}, 0
    try:
        # Every value stays a string, as it was typed.
        front = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        # Editors write lines such as `globs: *.py`, which YAML refuses.
        front = {"front_matter": text.strip()}
    return (front, ends[1] + 1) if isinstance(front, dict) else ({}, 0)


def _blocks(name: str, lines: Iterator[str], offset: int) -> Iterator[_Block]:
    """Parses a stretch at a time. Its last block may be unfinished, so that is parsed again with the next."""
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 2}).enable("table")
    # Instruction files wrap Markdown in tags, and a link's definition may hold a secret.
    parser.disable(["html_block", "reference", "inline", "text_join"])
    waiting: list[str] = []
    while True:
        more = list(islice(lines, max(_LINES_AT_ONCE, len(waiting))))
        waiting += more
        tokens = parser.parse("".join(_OTHER_BULLET.sub(r"\1- ", _HARD_SPACE.sub(r"\1 ", line)) for line in waiting))
        if deep := next((token for token in tokens if token.level > MAX_NESTING and token.map), None):
            line = offset + (deep.map or [0])[0] + 1
            raise InputError(f"{name}:{line}: This nests deeper than the limit of {MAX_NESTING} levels. Flatten it.")
        starts = [t.map[0] for t in tokens if t.map and (t.level == 0 or (t.level, t.type) == (1, "list_item_open"))]
        cut = max(starts, default=len(waiting)) if more else len(waiting)
        yield from (block for block in _parsed(tokens, offset) if block.line <= offset + cut)
        if not more:
            return
        waiting, offset = waiting[cut:], offset + cut
        if sum(map(len, waiting)) > MAX_RECORD:
            raise too_long(name, offset + 1)


def _parsed(tokens: Sequence[Token], offset: int) -> Iterator[_Block]:
    depth, opens_item = 0, False
    columns: list[str] = []
    cells: list[str] = []
    line = 0
    for before, token in zip([None, *tokens], tokens, strict=False):
        line = offset + token.map[0] + 1 if token.map else line
        match token.type, before and before.type:
            case "list_item_open", _:
                depth, opens_item = depth + 1, True
            case "list_item_close", _:
                depth -= 1
            case "hr", _:
                yield _Block("rule", line, "", depth)
            case "fence" | "code_block", _:
                fence = token.markup or "```"
                code = f"{fence}{token.info}\n{token.content.rstrip()}\n{fence}"
                yield _Block("code", line, code, depth, opens_item, "\n" * bool(token.markup) + token.content)
                opens_item = False
            case "inline", "heading_open" if before:
                yield _Block("heading", line, " ".join(_BOLD.sub(r"\1", token.content).split()), int(before.tag[1]))
            case "inline", "th_open" | "td_open":
                cells.append(_BOLD.sub(r"\1", token.content))
            case "thead_open", _:
                columns = []
            case "tr_close", _:
                if columns and any(cells):
                    said = (f"{c}: {cell}" if c else cell for c, cell in zip(columns, cells, strict=False) if cell)
                    yield _Block("row", line, "; ".join(said), depth)
                columns, cells = columns or cells, []
            case "inline", _:
                for step, text, written in _statements(token.content, whole=depth > 0):
                    yield _Block("text", line + step, text, depth, opens_item, written)
                    opens_item = False


def _statements(paragraph: str, *, whole: bool) -> Iterator[tuple[int, str, str]]:
    """A paragraph unwrapped; or its lines, if each is a sentence. Each with its line, and as it was written."""
    lines = [(step, line.strip()) for step, line in enumerate(paragraph.split("\n"))]
    lines = [(step, line) for step, line in lines if line and not _TAG_ALONE.fullmatch(line)]
    if not lines:
        return
    written = None
    if whole or not all(line.rstrip("*").endswith((".", "!", "?")) for _, line in lines[:-1]):
        text = lines[0][1]
        for (_, above), (_, line) in pairwise(lines):
            text += (" " if len(above) > 50 or line[0].islower() else "\n") + line
        lines, written = [(lines[0][0], text)], paragraph.split("\n", lines[0][0])[-1]
    for step, text in lines:
        is_title = not whole and len(text) < _SHORT and _BOLD.fullmatch(text) and text[-3] not in ".!:"
        yield step, _BOLD.sub(r"\1", text) + (":" if is_title else ""), written or text


def _joined(blocks: Iterable[_Block]) -> Iterator[tuple[_Block, _Block | None]]:
    """Each block with the next. Code becomes part of the sentence that introduces it."""
    held: _Block | None = None
    for block in blocks:
        introduces = held and held.kind == "text" and (held.text.endswith(":") or 0 < held.depth <= block.depth)
        if held and introduces and block.kind == "code" and not block.opens_item:
            gap = "\n" * (block.line - held.line - held.written.count("\n"))
            held = replace(held, text=f"{held.text}\n{block.text}", written=held.written + gap + block.written)
            continue
        if held:
            yield held, block
        held = block
    if held:
        yield held, None


def _notes(blocks: Iterable[tuple[_Block, _Block | None]]) -> Iterator[tuple[_Block, headings.Placed, str | None]]:
    outline: list[_Block] = []
    leads: list[_Lead] = []
    for block, following in blocks:
        if block.kind in ("heading", "rule"):
            leads = []
        if block.kind == "heading":
            outline = [above for above in outline if above.depth < block.depth]
            is_empty = following is None or (following.kind == "heading" and following.depth <= block.depth)
            if block.text:
                alone = len(block.text) > _SHORT or (is_empty and len(block.text.split()) > 2)
                placed = headings.under(_titles(outline), block.text, listed=False)
                yield block, placed, None if alone else HEADING
            outline.append(block if len(block.text) <= _SHORT else replace(block, text=""))
        elif block.kind != "rule":
            leads = [lead for lead in leads if lead.depth <= block.depth]
            context = [*_titles(outline), *(lead.text for lead in leads)]
            lead = _lead(block, following)
            if lead:
                leads.append(_Lead(lead, block.depth + 1))
            if lead and lead.endswith(":") and lead[:-1] in (block.text[:-1], block.text):
                yield block, headings.Placed(lead, 0, {}), HEADING
            else:
                # Under "Never", a bullet names a deed. The bullets inside it and the prose around it explain.
                placed = headings.under(context, block.text, listed=block.depth > 0 and _governed(leads, block))
                yield block, placed, "a comment" if _is_comment(block.text) else None


def _governed(leads: Sequence[_Lead], block: _Block) -> bool:
    parents = [lead.text for lead in leads if lead.depth == block.depth]
    return block.opens_item and (block.depth == 1 or any(parent.endswith(":") for parent in parents))


def _titles(outline: Sequence[_Block]) -> list[str]:
    """The nearest heading; the one above it, unless that is the page's title; and any that gives an order."""
    return [
        heading.text
        for distance, heading in zip(range(len(outline), 0, -1), outline, strict=True)
        if distance == 1 or (distance == 2 and heading.depth > 1) or headings.is_directive(heading.text)
    ]


def _lead(block: _Block, following: _Block | None) -> str | None:
    """What the items of the list that follows need from this block, to make sense alone."""
    if block.kind != "text" or following is None or not following.opens_item or following.depth <= block.depth:
        return None
    # A line that was kept apart in a paragraph may still belong to the sentence.
    last = block.text[max((start for start, _ in sentence_spans(block.text.replace("\n", " "))), default=0) :]
    if last.endswith(":") and len(last) <= _LONGEST_LEAD:
        return last
    if len(block.text) <= _SHORT and _POINTS_AHEAD.search(block.text):
        return f"{block.text.rstrip('.!')}:"
    if headings.is_directive(block.text):
        return block.text
    return block.text if block.depth and len(block.text) <= _SHORT else None


def _is_comment(text: str) -> bool:
    return text.startswith("<!--") and text.find("-->") == len(text) - 3
