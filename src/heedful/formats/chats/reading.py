"""An export as records: a thread for each conversation, and a note for each turn."""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from itertools import islice
from typing import NamedTuple

from heedful.core.checks import MAX_NAME, MAX_NOTE
from heedful.core.errors import InputError
from heedful.core.imports import Item, Place
from heedful.formats import json_values
from heedful.formats.chats import chatgpt, claude
from heedful.formats.chats.splitting import Piece, pieces
from heedful.formats.chats.turns import Conversation, Json, OddError
from heedful.formats.dates import Dates
from heedful.formats.decoding import TextFile

_SIGN = re.compile(r'"(?:mapping|chat_messages)"\s*:')
_SAMPLED = 20
_NOBODY = "from the system"
_BROKEN = re.compile("[\0\ud800-\udfff]")


class App(NamedTuple):
    name: str
    recognises: Callable[[Json], bool]
    identity: Callable[[Json], str]
    read: Callable[[Json], Conversation]


_APPS = (
    App("ChatGPT export", chatgpt.recognises, chatgpt.identity, chatgpt.read),
    App("Claude export", claude.recognises, claude.identity, claude.read),
)


def app_of(file: TextFile) -> App | None:
    if _SIGN.search(file.head()):
        for piece in islice(pieces(file), _SAMPLED):
            with suppress(OddError):
                if app := _app(_parsed(piece)):
                    return app
    return None


def read(file: TextFile, usual: App) -> Iterator[Item]:
    dates = Dates(None, tuple)
    for number, piece in enumerate(pieces(file), 1):
        place = Place(file.name, piece.line)
        try:
            record = _parsed(piece)
            app = _app(record) or usual
            place = Place(file.name, piece.line, _name(app.identity(record)) or None)
            yield from _items(place, app.read(record), dates)
        except (OddError, RecursionError) as error:
            why = error if isinstance(error, OddError) else "it nests too deeply"
            yield Item(place, damage=f"Conversation {number:,} was left out: {why}.", is_passed_over=True)


def _app(record: Json) -> App | None:
    return next((app for app in _APPS if app.recognises(record)), None)


def _parsed(piece: Piece) -> Json:
    if piece.fault:
        raise OddError(piece.fault)
    try:
        record: Json = json_values.parse(piece.text)
    except (ValueError, RecursionError):
        raise OddError("its JSON is damaged") from None
    return record


def _items(place: Place, conversation: Conversation, dates: Dates) -> Iterator[Item]:
    said = [turn for turn in conversation.turns if turn.text.strip()]
    if not said:
        return
    thread = _name(conversation.id) or _digest(conversation.at, said[0].id, said[0].text)
    times = [_time(dates, turn.at) for turn in said]
    at = _time(dates, conversation.at) or next(filter(None, times), None)
    # On every turn, a title that is sensitive would make each of them so.
    opening = next((turn for turn in said if turn.source and not turn.aside), None)
    for turn, own in zip(said, times, strict=True):
        aside = turn.aside or (None if turn.source else _NOBODY)
        at = at if aside else own or at
        about = {"title": conversation.title if turn is opening else "", **turn.about}
        metadata = {name: _name(value) for name, value in about.items() if value}
        for number, text in enumerate(_parts(_BROKEN.sub("\ufffd", turn.text.rstrip("\0")))):
            # A conversation that was branched into a new one shares its messages' ids with it.
            fields = {"id": _digest(thread, turn.id, number), "source": turn.source, "at": at, "thread": thread}
            yield Item(place, text, {} if aside else fields | {"metadata": metadata}, aside=aside, is_passed_over=True)


def _time(dates: Dates, value: object) -> date | None:
    try:
        return dates.read(round(value, 6) if isinstance(value, float) else value, "time") if value else None
    except InputError:
        return None


def _parts(text: str) -> Iterator[str]:
    """A turn that is too long for one note is cut between paragraphs, or else lines, or else words."""
    start = 0
    while len(text) - start > MAX_NOTE:
        gaps = (text.rfind(gap, start + MAX_NOTE // 2, start + MAX_NOTE) for gap in ("\n\n", "\n", " "))
        end = next((gap for gap in gaps if gap > 0), start + MAX_NOTE)
        yield from filter(None, [text[start:end].strip()])
        start = end
    yield from filter(None, [text[start:].strip()])


def _name(text: str) -> str:
    return _BROKEN.sub("\ufffd", text).strip()[:MAX_NAME]


def _digest(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=8).hexdigest()
