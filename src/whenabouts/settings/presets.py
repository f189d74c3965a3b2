"""Named presets, and changes to them by dotted key."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from whenabouts.errors import WhenaboutsError, chosen_from, did_you_mean
from whenabouts.settings.model import Settings
from whenabouts.settings.published import PUBLISHED

PRESETS: dict[str, Mapping[str, Any]] = {"default": {}, "plain": {"co_teaching": False}, **PUBLISHED}


def resolve(preset: str = "default", changes: Mapping[str, Any] | None = None) -> Settings:
    """A preset with `changes` such as `{"compact.width": 64}` applied."""
    chosen_from([preset], PRESETS, "preset")
    known = dict(flatten(Settings().model_dump()))
    nested: dict[str, Any] = {}
    for key, value in [*flatten(PRESETS[preset]), *flatten(changes or {})]:
        if key not in known:
            raise WhenaboutsError(f"there is no setting {key!r}{did_you_mean(key, known)}; see `whenabouts settings`")
        section, _, name = key.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[name] = value
    try:
        return Settings.model_validate(nested)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        value = f"{where}={problem['input']!r}: " if where and not isinstance(problem["input"], dict) else ""
        raise WhenaboutsError(f"bad setting: {value}{problem['msg'].removeprefix('Value error, ')}") from error


def flatten(nested: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in nested.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def parse_changes(assignments: Sequence[str]) -> dict[str, Any]:
    """`KEY=VALUE` texts as changes. A value is JSON, or else a word or a list of them with commas between."""
    changes = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise WhenaboutsError(f"--set takes KEY=VALUE, as in epochs=10, not {assignment!r}")
        try:
            value = json.loads("null" if text.lower() == "none" else text)
        except ValueError:
            value = text
        default = dict(flatten(Settings().model_dump())).get(key.strip())
        if isinstance(default, tuple) and not isinstance(value, list):
            value = [part.strip() for part in text.strip("[]()").split(",")]
        changes[key.strip()] = value
    return changes
