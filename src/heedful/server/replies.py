"""Results and errors as JSON. An error names its cause, and never repeats a value that was sent."""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse

from heedful.core.errors import InputError, ModelError, NotFoundError, RefusedError, StoreError
from heedful.core.records import Record, plain

CODES = {
    400: "malformed",
    401: "unauthenticated",
    403: "forbidden",
    404: "not_found",
    405: "wrong_method",
    409: "refused",
    413: "too_large",
    415: "not_json",
    422: "invalid",
    500: "fault",
    503: "unavailable",
}

_MOST_NAMED = 5
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Problem(Record):
    """Every error: a stable code, and a sentence with the cause and the cure."""

    error: str
    message: str


@dataclass(frozen=True)
class Revealed:
    text: str = field(repr=False)


@dataclass(frozen=True)
class Health(Record):
    status: str


class Reply(JSONResponse):
    """A record in its `to_dict` form, which leaves out the fields that are not for callers."""

    def render(self, content: Any) -> bytes:
        return json.dumps(plain(content), separators=(",", ":"), allow_nan=False).encode()


def problem(status: int, message: str, headers: Mapping[str, str] | None = None) -> Reply:
    return Reply(Problem(CODES.get(status, "error"), message), status, headers)


async def explain(request: Request, error: Exception) -> Reply:
    match error:
        case RequestValidationError():
            return _invalid(error)
        case HTTPException():
            return problem(error.status_code, _reworded(request, error), error.headers)
        case InputError():
            return problem(422, str(error))
        case NotFoundError():
            return problem(404, str(error))
        case RefusedError():
            return problem(409, str(error))
        case StoreError() | ModelError():
            # Their messages name the server's files and endpoints.
            _log.error("%s", error)
            part = "store" if isinstance(error, StoreError) else "embedder, a detector or the judge"
            return problem(503, f"The {part} failed. The server's log has the cause. Try again later.")
    return problem(500, "The server failed, and its log has the cause. Treat this as a refusal.")


def _reworded(request: Request, error: HTTPException) -> str:
    match error.status_code, error.__cause__:
        case 404, _:
            return "There is no such route. /docs lists them."
        case 405, _:
            return f"This route does not take {request.method}. Use {(error.headers or {}).get('Allow')}."
        case 400, UnicodeError():
            return "The body is not UTF-8. Encode it as UTF-8."
        case 400, RecursionError():
            return "The body nests too deeply. Flatten it."
        case 400, ValueError():
            return "The body holds a number that is too long. Pass it as a string."
    return error.detail


def _invalid(error: RequestValidationError) -> Reply:
    first = error.errors()[0]
    if first["type"] == "json_invalid" and first["loc"][0] == "body":
        return problem(400, f"The body is not valid JSON: {first['ctx']['error']} (character {first['loc'][1]}).")
    if isinstance(error.body, bytes):
        return problem(415, "The body must be JSON. Send it with the header Content-Type: application/json.")
    if tuple(first["loc"]) == ("body",) and first["type"] != "string_unicode":
        return problem(422, "The body must be a JSON object. /docs lists its fields.")
    faults = [
        f"{'.'.join(str(part)[:40] for part in one['loc'][1:]) or one['loc'][0]}: "
        f"{'There is no such field' if one['type'] == 'extra_forbidden' else one['msg']}."
        for one in error.errors()[:_MOST_NAMED]
    ]
    return problem(422, " ".join([*faults, "/docs lists the fields."]))
