"""Named presets, and changes to them by dotted key."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from whenabouts.core.errors import WhenaboutsError, chosen_from, did_you_mean
from whenabouts.settings.published import PUBLISHED
from whenabouts.settings.section import Section
from whenabouts.settings.training import Settings

Chosen = TypeVar("Chosen", bound=Section)
PRESETS: dict[str, Mapping[str, Any]] = {"default": {}, "plain": {"co_teaching": False}, **PUBLISHED}


def resolve(preset: str = "default", changes: Mapping[str, Any] | None = None) -> Settings:
    """A preset with `changes` such as `{"compact.width": 64}` applied."""
    chosen_from([preset], PRESETS, "preset")
    known = dict(flatten(Settings().model_dump()))
    nested: dict[str, Any] = {}
    for key, value in [*flatten(PRESETS[preset]), *flatten(changes or {})]:
        if key not in known and not key.startswith("custom."):
            raise WhenaboutsError(f"there is no setting {key!r}{did_you_mean(key, known)}; see `whenabouts settings`")
        section, _, name = key.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[name] = value
    return validated(Settings, nested)


def validated(section: type[Chosen], values: Mapping[str, Any]) -> Chosen:
    try:
        return section.model_validate(values)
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
