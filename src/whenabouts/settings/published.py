"""The papers' configurations, as changes to the default settings. A name without a data set is the Charades-STA one."""

from collections.abc import Iterator
from typing import Any

Changes = dict[str, Any]

_FULL_SIZE: Changes = {"width": 512, "text": "words", "feed_similarity": False}
_MAPS: dict[str, Changes] = {
    "charades": {"clips": 16, "lengths": (16,), "layers": 8, "kernel": 5, "divide_by": "count"},
    "activitynet": {"clips": 64, "lengths": (16, 8, 8), "layers": 4, "kernel": 9, "divide_by": "count"},
    "tacos": {"clips": 128, "lengths": (16, 8, 8, 8), "layers": 8, "kernel": 5, "divide_by": "count"},
}
TAN = {
    data: _FULL_SIZE | shape | {"text_layers": 3, "bins_per_clip": 256 // shape["clips"]}
    for data, shape in _MAPS.items()
}
_MS_TAN: dict[str, Changes] = {
    "charades": {
        "clip_seconds": 2 / 3,
        "bins_per_clip": 4,
        "padded_clips": 64,
        "scales": 3,
        "lengths": 16,
        "kernel": 17,
    },
    "activitynet": {"clips": 64, "scales": 3, "lengths": 16, "kernel": 17},
    "tacos": {"clip_seconds": 1.0, "padded_clips": 512, "scales": 5, "lengths": 8, "kernel": 9},
}
_MS_TANS_CODE: Changes = {"mask_layers": False, "normalise_padding": True, "scale_rows": False, "head_bias": None}
MS_TAN = {
    data: _FULL_SIZE | _MS_TANS_CODE | shape | {"text_layers": 3, "two_way": True, "layers": 2}
    for data, shape in _MS_TAN.items()
}
# Each undoes one repair; the method's page says what each is for.
CTR_AS_PRINTED: Changes = {
    "teaching.disagreement": "cross_entropy",
    "teaching.guard_mixture": False,
    "teaching.sharpening": "sum",
    "teaching.counted_on": "predictions",
    "teaching.balancing": "terms",
}
HLN_AS_PRINTED: Changes = {
    "levels.texts": ("main", "main+attributives", "whole"),
    "levels.prior": None,
    "levels.risk": "printed",
    "levels.pooling": "max",
}
_NO_NEGATIVES: Changes = {"negatives": 0}  # neither paper asks a query of a video that lacks it
# A batch is split into passes of a size that fits in a few gigabytes.
_PER_DATA_SET: dict[str, Changes] = {
    "charades": {"iou_range": (0.5, 1.0), "suppression": 0.45, "queries_per_pass": 32},
    "activitynet": {"iou_range": (0.5, 1.0), "suppression": 0.5, "queries_per_pass": 16},
    "tacos": {"iou_range": (0.3, 0.7), "suppression": 0.4, "queries_per_pass": 4},
}
_TRAINING: Changes = {
    "hierarchy": False,
    "co_teaching": False,
    "objective": "iou",
    "whole_videos": True,
    "epochs": 100,
    "batch_size": 32,
    "learning_rate": 1e-4,
    "weight_decay": 0,
    "clip_norm": 10,
    "average_weights": False,
}


def _presets(data: str) -> Iterator[tuple[str, Changes]]:
    common = _TRAINING | _PER_DATA_SET[data]
    tan = common | {"backbone": "2d-tan", "tan": TAN[data]}
    yield "2d-tan", tan

    # Batch normalisation sees one pass, so that is the whole batch wherever it fits.
    own = {"iou_range": (0.5, 1.0), "suppression": 0.49, "queries_per_pass": 8 if data == "tacos" else 32}
    yield "ms-2d-tan", common | own | {"backbone": "ms-2d-tan", "ms_tan": MS_TAN[data]}

    attending = _FULL_SIZE | {"heads": 8, "dropout": 0.1}
    cbln = attending | {"two_way": True, "clips": 128 if data == "tacos" else 64}
    yield "cbln", common | {"backbone": "cbln", "cbln": cbln}

    teaching = {"co_teaching": True, "teaching": {"warm_up": 50}, "learning_rate": 4e-4}
    ctr = common | teaching | {"backbone": "ctr", "ctr": attending | _MAPS[data]}
    yield "ctr", ctr
    yield "ctr-printed", ctr | CTR_AS_PRINTED | _NO_NEGATIVES

    levels = {"hierarchy": True, "tan": TAN[data] | {"two_way": True}}
    decay = {"plateau_decay": 0.8, "patience": 5}
    hln = tan | levels | decay | {"suppression": 0.5, "queries_per_pass": common["queries_per_pass"] // 2}
    yield "hln", hln
    yield "hln-printed", hln | HLN_AS_PRINTED | _NO_NEGATIVES


PUBLISHED: dict[str, Changes] = dict(_presets("charades")) | {
    f"{name}-{data}": changes for data in _PER_DATA_SET for name, changes in _presets(data)
}
