"""A model on disk: safetensors weights, and JSON that says what they are. Nothing is pickled."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import nn

from whenabouts.core import devices
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.storage import check_format_version, replacing, write_text
from whenabouts.data.windows import Windowing
from whenabouts.encoders import glove
from whenabouts.inference.taught import Taught, TaughtDescription
from whenabouts.library.recipe import Recipe
from whenabouts.library.row_statistics import RowStatistics
from whenabouts.networks.build import build_network
from whenabouts.networks.seam import Inputs
from whenabouts.settings.training import Settings

FORMAT_VERSION = 2
DESCRIPTION = "model.json"
ALLOWED_BACKBONES = "WHENABOUTS_BACKBONES"
_TAUGHT, _SENTENCES = "taught.", "known_sentences"


class Description(BaseModel):
    """A model's fields, but for its networks."""

    settings: Settings
    seed: int
    recipe: Recipe
    text_encoder: str
    text_width: int
    windowing: Windowing
    sharpness: float
    text_pooling: str | None = "mean"  # the first release knew no other
    row_statistics: RowStatistics | None = None
    least_likeness: float = 0.0


def check_vacant(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise WhenaboutsError(f"{folder} is a file, and a model is a folder; choose another {setting('out')}")
    if (folder / DESCRIPTION).exists() and not overwrite:
        raise WhenaboutsError(
            f"{folder} already holds a model; choose another {setting('out')}, or add {setting('overwrite', True)}"
        )


def write_folder(folder: Path, model: Any) -> None:
    description, networks = Description.model_validate(model, from_attributes=True), model.networks
    state = nn.ModuleList(networks).state_dict()
    if model.taught:
        state |= {_TAUGHT + name: values for name, values in model.taught.tensors().items()}
    if model.known_sentences is not None:
        state[_SENTENCES] = model.known_sentences
    weights = save({name: values.cpu().contiguous().clone() for name, values in state.items()})
    checksum = hashlib.sha256(weights).hexdigest()
    with replacing(_weights_file(folder, checksum)) as scratch:
        scratch.write_bytes(weights)
    stored = {"format_version": FORMAT_VERSION, **description.model_dump(mode="json")}
    stored |= {"networks": len(networks), "weights_sha256": checksum}
    stored["taught"] = model.taught and model.taught.description.model_dump(mode="json")
    stored |= {"glove_fingerprint": glove.fingerprint(Path(description.text_encoder))}
    write_text(folder / DESCRIPTION, json.dumps(stored, indent=2) + "\n")
    for older in set(folder.glob(f"weights-{'[0-9a-f]' * 12}.safetensors")) - {_weights_file(folder, checksum)}:
        older.unlink()


def read_folder(folder: Path, backbone: str | None) -> dict[str, Any]:
    """The fields of the model."""
    if not (folder / DESCRIPTION).is_file():
        cure = f"give the {setting('out')} of a finished `train`"
        raise WhenaboutsError(f"{folder} is not a model: it has no {DESCRIPTION}; {cure}")
    what = f"the model in {folder}"
    try:
        stored = _up_to_date(json.loads((folder / DESCRIPTION).read_bytes()), what)
        description = Description.model_validate(stored)
        classes = TaughtDescription.model_validate(stored["taught"]) if stored.get("taught") else None
        count, checksum = int(stored["networks"]), str(stored["weights_sha256"])
    except (ValueError, KeyError, TypeError) as error:
        raise WhenaboutsError(f"{what} is damaged: {DESCRIPTION} cannot be read; restore it or train again") from error
    path = _weights_file(folder, checksum)
    weights = path.read_bytes() if path.is_file() else b""
    if hashlib.sha256(weights).hexdigest() != checksum:
        raise WhenaboutsError(f"{what} is damaged: {path.name} is missing or changed; restore it or train again")
    recipe, named = description.recipe, description.settings.backbone
    if ":" in named and named not in (backbone, *os.environ.get(ALLOWED_BACKBONES, "").split(",")):
        raise WhenaboutsError(f"{what} would run the code {named}; if you trust it, name it in {ALLOWED_BACKBONES}")
    inputs = Inputs(recipe.width, description.text_width, recipe.encoder == description.text_encoder)
    if not inputs.shared_space:  # else the features name the same file, and must be made again where it moves
        description.text_encoder = glove.found_again(description.text_encoder, stored.get("glove_fingerprint"), folder)
    networks = nn.ModuleList(build_network(description.settings, inputs) for _ in range(count))
    try:
        state = load(weights)
        own = {name.removeprefix(_TAUGHT): state.pop(name) for name in list(state) if name.startswith(_TAUGHT)}
        more = {"taught": classes and Taught.of(classes, own), "known_sentences": state.pop(_SENTENCES, None)}
        networks.load_state_dict(state)
    except (RuntimeError, KeyError, SafetensorError) as error:
        raise WhenaboutsError(f"{what} is damaged: its weights do not fit its settings; restore it") from error
    return {**dict(description), **more, "networks": list(networks.eval().to(devices.device()))}


def _up_to_date(stored: Any, what: str) -> dict[str, Any]:
    check_format_version(stored.get("format_version") if isinstance(stored, dict) else None, FORMAT_VERSION, what)
    if stored["format_version"] == 1:
        stored["settings"]["presence_head"] = False
        stored["settings"]["compact"] |= {"alignment": False, "word_cues": False}
    return stored


def _weights_file(folder: Path, checksum: str) -> Path:
    """Named by content, so that replacing `model.json` swaps one whole model for another in one step."""
    return folder / f"weights-{checksum[:12]}.safetensors"
