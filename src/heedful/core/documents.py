"""A whole file of YAML or JSON that a person keeps. An error names the line, and quotes none of it."""

import json
import re
from collections.abc import Hashable
from typing import Any

import yaml

from heedful.core.errors import InputError


class _PlainLoader(yaml.SafeLoader):
    """Keeps `no`, `0123`, `1:30` and dates as the text that their author meant."""

    def plain(self, node: yaml.ScalarNode) -> object:
        text = str(self.construct_scalar(node))
        if re.fullmatch(r"-?(0|[1-9]\d{0,17})(\.\d*[1-9]|\.0)?", text):
            return json.loads(text)
        return {"true": True, "false": False}.get(text.lower(), text)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise InputError(
                    f"Line {key.start_mark.line + 1} repeats a key, which would hide the first. Join them."
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


for _tag in ("bool", "int", "float", "timestamp"):
    _PlainLoader.add_constructor(f"tag:yaml.org,2002:{_tag}", _PlainLoader.plain)


class _DecimalLoader(_PlainLoader):
    def decimal(self, node: yaml.ScalarNode) -> object:
        return float(node.value) if re.fullmatch(r"-?\d{1,18}\.\d+", node.value) else self.plain(node)


_DecimalLoader.add_constructor("tag:yaml.org,2002:float", _DecimalLoader.decimal)


def parse_yaml(text: str, *, decimals: bool = False) -> Any:
    """With `decimals`, 19.50 is a number, as a price is. Otherwise it is text, as a version is."""
    try:
        return yaml.load(text, _DecimalLoader if decimals else _PlainLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"Line {mark.line + 1}" if mark else "It"
        raise InputError(
            f"{where} is not valid YAML. Check the indents, and quote text that has a colon or starts with a sign."
        ) from None
    except RecursionError:
        raise InputError("It nests too deeply. Check that it is the right file.") from None
    except InputError:
        raise
    except ValueError:
        raise InputError("It holds a number or a tagged value that cannot be read. Put that in quotes.") from None


def parse_json_values(text: str) -> list[Any]:
    """One JSON value or several, as in JSON Lines."""
    decoder, values, place, space = json.JSONDecoder(), [], 0, re.compile(r"[\s\ufeff\x1a]*")
    try:
        while (place := space.match(text, place).end()) < len(text):  # type: ignore[union-attr]
            value, place = decoder.raw_decode(text, place)
            values.append(value)
    except json.JSONDecodeError as error:
        raise InputError(f"Line {error.lineno} is not valid JSON ({error.msg}). Correct it.") from None
    except (RecursionError, ValueError):
        raise InputError("It nests too deeply, or holds too long a number. Check that it is the right file.") from None
    return values
