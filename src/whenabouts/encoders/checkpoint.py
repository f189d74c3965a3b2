"""A pretrained model's files: a user's folder, or a snapshot in the Hugging Face cache, fetched on first use."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from whenabouts.core.console import log
from whenabouts.core.device_choice import device_failure
from whenabouts.core.errors import WhenaboutsError
from whenabouts.encoders.download import cached_folder, download

TWO_SIDED = ("clip", "siglip")
"""Model types whose frames and sentences share a space."""
BERT_LIKE = ("albert", "bert", "camembert", "distilbert", "electra", "modernbert", "mpnet", "roberta", "xlm-roberta")

CONFIG = "config.json"
PREPROCESSORS = ("preprocessor_config.json", "processor_config.json")
WEIGHTS = ("model.safetensors", "model.safetensors.index.json")
TOKENIZER_CONFIG = "tokenizer_config.json"
_SMALL_FILES = (
    "tokenizer*",
    "generation_config.json",
    "spiece.model",
    "1_Pooling/config.json",
    "modules.json",
    *PREPROCESSORS,
)
_HUB_NAME = re.compile(r"(\w([.-]?\w)*/)?\w([.-]?\w)*", re.ASCII)
_FILE_SUFFIXES = (".txt", ".vec", ".zip")


class Checkpoint:
    """Given a canonical name, checks that the model is of one of `types`, and downloads what the cache lacks."""

    def __init__(self, name: str, types: tuple[str, ...]) -> None:
        self.name = name
        self._on_hub = not (Path(name).is_absolute() and Path(name).exists())
        if self._on_hub and (not _HUB_NAME.fullmatch(name) or name.endswith(_FILE_SUFFIXES)):
            raise WhenaboutsError(f"encoder {name} is no file or folder here, nor a Hugging Face name (owner/model)")
        self.folder = (cached_folder(name, CONFIG) or download(name, CONFIG)) if self._on_hub else Path(name)

        self.config = self.document(self.file(CONFIG))
        self.type = str(self.config.get("model_type"))
        if self.type not in types:
            raise WhenaboutsError(f"encoder {name} is of type {self.type!r}; give one of type {', '.join(types)}")
        if self._on_hub and not cached_folder(name, *WEIGHTS):
            # The weights go last, so that a model whose weights are cached is whole offline.
            log.info("downloading %s, which is needed only once", name)
            download(name, *_SMALL_FILES, "model-*.safetensors", revision=self.folder.name)
            download(name, *WEIGHTS, revision=self.folder.name)
        self.weight_files = self._weight_files()

    def file(self, *choices: str) -> Path:
        """The first of `choices` that the model has."""
        for choice in choices:
            if (self.folder / choice).is_file():
                return self.folder / choice
        cure = "give a model in the transformers layout"
        if choices == WEIGHTS:
            cure = "pickled weights are not read, so convert them with transformers' save_pretrained"
        raise WhenaboutsError(f"encoder {self.name} has no {' or '.join(choices)}; {cure}")

    def document(self, path: Path) -> dict[str, Any]:
        with self.reading(path.name):
            return dict(json.loads(path.read_bytes()))

    def tokenizer_file(self) -> Path:
        # SigLIP 2's tokenizer.json takes fifteen times as long to load as the same vocabulary in tokenizer.model.
        pieces = ("tokenizer.model", "spiece.model") if self.type == "siglip" else ()
        return self.file(*pieces, "tokenizer.json")

    def _weight_files(self) -> list[Path]:
        path = self.file(*WEIGHTS)
        if path.suffix != ".json":
            return [path]
        with self.reading(path.name):
            shards = sorted({Path(shard).name for shard in self.document(path)["weight_map"].values()})
        return [self.file(shard) for shard in shards]

    @contextmanager
    def reading(self, part: str) -> Iterator[None]:
        """Blame a failure in the block on the model's files. Their Rust readers raise bare `Exception`s."""
        try:
            yield
        except WhenaboutsError:
            raise
        except Exception as error:
            if failure := device_failure(error):
                raise WhenaboutsError(failure) from error
            cause = str(error).strip().partition("\n")[0]
            if isinstance(error, MemoryError) or "memory" in cause:
                raise WhenaboutsError(f"encoder {self.name} ran out of memory; close other programs") from error
            cure = f"delete {self.folder.parents[1]} to download it again" if self._on_hub else "copy it again"
            raise WhenaboutsError(f"encoder {self.name} is damaged ({part}: {cause}); {cure}") from error
