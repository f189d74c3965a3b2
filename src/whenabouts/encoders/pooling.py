"""How a sentence model's token states become one vector, as its sentence-transformers files say."""

from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor

from whenabouts.core.console import log
from whenabouts.core.errors import WhenaboutsError
from whenabouts.encoders import DEFAULT_SENTENCE_ENCODER
from whenabouts.encoders.checkpoint import Checkpoint
from whenabouts.encoders.download import download_if_there

# States are (sentences, tokens, width), with no padding. The result is normalised, so a mode's own scale is left out.
POOLINGS: dict[str, Callable[[Tensor], Tensor]] = {
    "mean": lambda states: states.mean(1),
    "mean_sqrt_len_tokens": lambda states: states.mean(1),
    "cls": lambda states: states[:, 0],
    "max": lambda states: states.amax(1),
    "lasttoken": lambda states: states[:, -1],
    "weightedmean": lambda states: torch.arange(1, states.shape[1] + 1).to(states) @ states,
}
_MODE_OF_FLAG = {"cls_token": "cls", "max_tokens": "max", "mean_tokens": "mean", "weightedmean_tokens": "weightedmean"}
_SETTINGS = "1_Pooling/config.json"


def pooling_of(checkpoint: Checkpoint) -> str:
    """A key of `POOLINGS`. sentence-transformers also takes the mean for a model that does not say."""
    path = None if checkpoint.name == DEFAULT_SENTENCE_ENCODER else _settings_file(checkpoint)
    if path is None:
        return "mean"
    settings = checkpoint.document(path)
    # Since version 5.4 one key names the mode; before, each mode had a flag.
    flags = [key.removeprefix("pooling_mode_") for key in settings if key.startswith("pooling_mode_") and settings[key]]
    named = settings.get("pooling_mode") or [_MODE_OF_FLAG.get(flag, flag) for flag in flags] or "mean"
    mode = "+".join(named) if isinstance(named, list) else str(named)
    if mode not in POOLINGS:
        raise WhenaboutsError(
            f"encoder {checkpoint.name} pools by {mode}; give one that pools by {', '.join(POOLINGS)}"
        )
    return mode


def _settings_file(checkpoint: Checkpoint) -> Path | None:
    path = checkpoint.folder / _SETTINGS
    if not path.is_file() and not Path(checkpoint.name).is_absolute():  # the first release did not download it
        try:
            download_if_there(checkpoint.name, _SETTINGS, checkpoint.folder)
        except WhenaboutsError:
            log.warning("cannot fetch how encoder %s pools its tokens, so their mean is taken", checkpoint.name)
    return path if path.is_file() else None
