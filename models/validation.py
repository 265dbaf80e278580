"""Turns pydantic's errors into one line that names the key and what was expected."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ValidationError

from depthwatch.pipeline.errors import InputError

MAX_PROBLEMS = 4


@contextmanager
def explained(where: object, model: type[BaseModel] | None = None) -> Iterator[None]:
    """With the `model` that is being validated, an unknown key is answered with the known ones."""
    try:
        yield
    except ValidationError as error:
        problems = [_describe(problem, model) for problem in error.errors()[:MAX_PROBLEMS]]
        raise InputError(f"{where}: {'; '.join(problems)}") from None


def _describe(problem: Any, model: type[BaseModel] | None) -> str:
    path = [part for part in problem["loc"] if part != "[key]"]
    message = problem["msg"].replace("Input should be", "expected").removeprefix("Value error, ")
    if problem["type"] == "missing":
        message = "is missing"
    elif problem["type"] == "extra_forbidden":
        message = "unknown key"
        if model:
            known = _keys_at(model, path[:-1])
            close = get_close_matches(str(path[-1]), known, 1)
            message += f" (did you mean {close[0]}?)" if close else f" (expected {', '.join(known)})"
    elif problem["type"] not in ("value_error", "json_invalid") and not isinstance(problem["input"], dict):
        message += f", got {problem['input']!r:.40}"
    return f"{'.'.join(map(str, path))}: {message}" if path else message


def _keys_at(model: type[BaseModel], path: list[str]) -> list[str]:
    node = schema = model.model_json_schema()
    for key in path:
        node = node["properties"][key] if "properties" in node else node["additionalProperties"]
        node = schema["$defs"][node.get("anyOf", [node])[0]["$ref"].rpartition("/")[2]] if "type" not in node else node
    return list(node["properties"])
