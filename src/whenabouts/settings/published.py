"""The papers' configurations, as overrides of the default settings."""

from typing import Any

Overrides = dict[str, Any]

_TEXT: Overrides = {"width": 512, "text": "words", "feed_similarity": False}
_MAPS: dict[str, Overrides] = {
    "charades": {"clips": 16, "lengths": (16,), "layers": 8, "kernel": 5, "divide_by": "count"},
    "activitynet": {"clips": 64, "lengths": (16, 8, 8), "layers": 4, "kernel": 9, "divide_by": "count"},
    "tacos": {"clips": 128, "lengths": (16, 8, 8, 8), "layers": 8, "kernel": 5, "divide_by": "count"},
}
TAN = {data: _TEXT | map_ | {"text_layers": 3, "bins_per_clip": 256 // map_["clips"]} for data, map_ in _MAPS.items()}
