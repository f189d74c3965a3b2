"""The network that a model's settings describe, with a backbone of ours or of another package."""

from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

from torch import nn

from whenabouts.core.errors import WhenaboutsError, chosen_from
from whenabouts.networks.compact import Compact
from whenabouts.networks.hierarchy import Hierarchy
from whenabouts.networks.presence import PresenceHead
from whenabouts.networks.published import cbln, ctr, ms_tan, tan
from whenabouts.networks.seam import Backbone, Inputs
from whenabouts.settings.presets import validated
from whenabouts.settings.training import Settings

ENTRY_POINTS = "whenabouts.backbones"
_OURS: dict[str, tuple[Any, str]] = {  # each with its section of the settings
    "compact": (Compact, "compact"),
    "2d-tan": (tan.Tan, "tan"),
    "ms-2d-tan": (ms_tan.MsTan, "ms_tan"),
    "cbln": (cbln.Cbln, "cbln"),
    "ctr": (ctr.Ctr, "ctr"),
}


def build_network(settings: Settings, inputs: Inputs) -> nn.Module:
    kind, section = backbone_of(settings)
    backbone = kind(section, inputs)
    if settings.negatives and not backbone.scores_presence and settings.presence_head:
        backbone.presence_head = PresenceHead(inputs.row_width, inputs.text_width)
    return Hierarchy(backbone, settings.levels) if settings.hierarchy else backbone


def backbone_of(settings: Settings) -> tuple[Any, Any]:
    """The backbone's class and its own settings. A name of the form `module:Class` is imported."""
    name = settings.backbone
    if name in _OURS:
        return _OURS[name][0], getattr(settings, _OURS[name][1])
    if ":" not in name:
        installed = entry_points(group=ENTRY_POINTS)
        chosen_from([name], [*_OURS, *sorted(installed.names)], "backbone")
        name = installed[name].value
    try:
        kind = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise WhenaboutsError(f"cannot import the backbone {name} ({error}); install its package") from error
    if not (isinstance(kind, type) and issubclass(kind, Backbone)):
        raise WhenaboutsError(f"{name} is no backbone; it must be a subclass of whenabouts.networks.Backbone")
    return kind, validated(kind.Settings, settings.custom)
