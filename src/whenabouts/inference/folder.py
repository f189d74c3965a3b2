"""A model on disk: safetensors weights, and JSON that says what they are. Nothing is pickled."""

import hashlib
import json
from pathlib import Path

from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import nn

from whenabouts.core import devices
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.storage import check_format_version, replacing, write_text
from whenabouts.data.windows import Windowing
from whenabouts.inference.model import Model
from whenabouts.library.recipe import Recipe
from whenabouts.library.row_statistics import RowStatistics
from whenabouts.networks.build import build_network
from whenabouts.networks.seam import Inputs
from whenabouts.settings.training import Settings

FORMAT_VERSION = 1
DESCRIPTION = "model.json"


class Description(BaseModel):
    format_version: int
    settings: Settings
    seed: int
    recipe: Recipe
    text_encoder: str
    text_width: int
    windowing: Windowing
    sharpness: float
    networks: int
    weights_sha256: str
    row_statistics: RowStatistics | None = None

    @property
    def weights_file(self) -> str:
        """Named by content, so that replacing `model.json` swaps one whole model for another in one step."""
        return f"weights-{self.weights_sha256[:12]}.safetensors"


def check_vacant(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise WhenaboutsError(f"{folder} is a file, and a model is a folder; choose another {setting('out')}")
    if (folder / DESCRIPTION).exists() and not overwrite:
        raise WhenaboutsError(
            f"{folder} already holds a model; choose another {setting('out')}, or add {setting('overwrite', True)}"
        )


def save_model(model: Model, folder: Path) -> None:
    if model.settings is None:
        raise WhenaboutsError("the training-free model has nothing to save")
    state = nn.ModuleList(model.networks).state_dict()
    weights = save({name: values.cpu().contiguous().clone() for name, values in state.items()})
    description = Description(
        format_version=FORMAT_VERSION,
        settings=model.settings,
        seed=model.seed,
        recipe=model.recipe,
        text_encoder=model.text_encoder,
        text_width=model.text_width,
        windowing=model.windowing,
        sharpness=model.sharpness,
        networks=len(model.networks),
        weights_sha256=hashlib.sha256(weights).hexdigest(),
        row_statistics=model.row_statistics,
    )
    with replacing(folder / description.weights_file) as scratch:
        scratch.write_bytes(weights)
    write_text(folder / DESCRIPTION, description.model_dump_json(indent=2) + "\n")
    for older in folder.glob(f"weights-{'[0-9a-f]' * 12}.safetensors"):
        if older.name != description.weights_file:
            older.unlink()


def load_model(folder: Path) -> Model:
    if not (folder / DESCRIPTION).is_file():
        raise WhenaboutsError(
            f"{folder} is not a model: it has no {DESCRIPTION}; give the {setting('out')} of a finished `train`"
        )
    what = f"the model in {folder}"
    try:
        stored = json.loads((folder / DESCRIPTION).read_bytes())
        check_format_version(stored.get("format_version") if isinstance(stored, dict) else None, FORMAT_VERSION, what)
        description = Description.model_validate(stored)
    except ValueError as error:
        raise WhenaboutsError(f"{what} is damaged: {DESCRIPTION} cannot be read; restore it or train again") from error
    path = folder / description.weights_file
    weights = path.read_bytes() if path.is_file() else b""
    if hashlib.sha256(weights).hexdigest() != description.weights_sha256:
        raise WhenaboutsError(f"{what} is damaged: {path.name} is missing or changed; restore it or train again")
    recipe, settings = description.recipe, description.settings
    inputs = Inputs(recipe.width, description.text_width, recipe.encoder == description.text_encoder)
    networks = nn.ModuleList(build_network(settings, inputs) for _ in range(description.networks))
    try:
        networks.load_state_dict(load(weights))
    except (RuntimeError, SafetensorError) as error:
        raise WhenaboutsError(f"{what} is damaged: its weights do not fit its settings; restore it") from error
    return Model(
        recipe,
        description.text_encoder,
        list(networks.eval().to(devices.device())),
        description.windowing,
        settings,
        description.seed,
        description.sharpness,
        description.text_width,
        row_statistics=description.row_statistics,
    )
