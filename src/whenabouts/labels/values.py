"""The fields of a JSON record, each of the type that it must have."""

from typing import Any

from whenabouts.core.spans import Span
from whenabouts.labels.options import FRAME_RATES
from whenabouts.labels.problems import RowError, shown


def number(value: Any, name: str) -> float:
    if type(value) is float:
        return value
    try:
        if not isinstance(value, bool):
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise RowError(f"{name} is {shown(value)}; it must be a number")


def frame_rate(value: Any, name: str) -> float:
    if not FRAME_RATES[0] <= (rate := number(value, name)) <= FRAME_RATES[1]:
        raise RowError(f"{name} is {rate:g}; it must be from {FRAME_RATES[0]} to {FRAME_RATES[1]}")
    return rate


def identifier(value: Any, name: str) -> int | str:
    if type(value) is int or type(value) is str:
        return value
    if type(value) is float and value.is_integer():
        return int(value)
    raise RowError(f"{name} is missing" if value is None else f"{name} is {shown(value)}; use text or a whole number")


def sentence(value: Any, name: str) -> str:
    if value is None or isinstance(value, str):
        return (value or "").strip()
    raise RowError(f"{name} is {shown(value)}; it must be text")


def span(value: Any, name: str) -> Span:
    if not isinstance(value, list) or len(value) != 2:
        raise RowError(f"{name} holds {shown(value)} where a [start, end] pair belongs")
    return Span(number(value[0], "a start"), number(value[1], "an end"))


def items(value: Any, name: str) -> list[Any]:
    if value is None or isinstance(value, list):
        return value or []
    raise RowError(f"{name} is {shown(value)}; it must be a list")


def mapping(value: Any, name: str) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    raise RowError(f"{name} is {shown(value)}; it must be an object")
