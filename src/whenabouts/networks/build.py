"""The network that a model's settings describe."""

from typing import Any

from torch import nn

from whenabouts.networks.compact import Compact
from whenabouts.networks.hierarchy import Hierarchy
from whenabouts.networks.published.cbln import Cbln
from whenabouts.networks.published.ctr import Ctr
from whenabouts.networks.published.ms_tan import MsTan
from whenabouts.networks.published.tan import Tan
from whenabouts.networks.seam import Backbone, Inputs
from whenabouts.settings.training import Settings


def build_network(settings: Settings, inputs: Inputs) -> nn.Module:
    backbone: Backbone[Any, Any]
    match settings.backbone:
        case "compact":
            backbone = Compact(settings.compact, inputs)
        case "2d-tan":
            backbone = Tan(settings.tan, inputs)
        case "ms-2d-tan":
            backbone = MsTan(settings.ms_tan, inputs)
        case "cbln":
            backbone = Cbln(settings.cbln, inputs)
        case "ctr":
            backbone = Ctr(settings.ctr, inputs)
    return Hierarchy(backbone, settings.levels) if settings.hierarchy else backbone
