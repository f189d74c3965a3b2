"""Training runs that are each done once: a study that is started again only does what is missing."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from whenabouts.core.console import log
from whenabouts.core.storage import write_text
from whenabouts.data.dataset import fingerprint
from whenabouts.inference.composing import locate_labels
from whenabouts.inference.model import Model
from whenabouts.inference.query import EncodedTexts
from whenabouts.labels.label import Label
from whenabouts.labels.noise import corrupt_labels
from whenabouts.library.recipe import FeatureSource
from whenabouts.metrics.blind import blind_moments
from whenabouts.metrics.recall import score
from whenabouts.settings.presets import resolve
from whenabouts.training.fitting import Fitted, fit
from whenabouts.training.loop import Watcher

Results = dict[str, Any]


class Corruption(NamedTuple):
    kind: str
    ratio: float
    level: float | None = None


@dataclass(frozen=True)
class Run:
    changes: Mapping[str, Any] = field(default_factory=dict)
    """To the study's own settings."""
    corruption: Corruption | None = None
    averaged: bool = False
    """Average as many separate trainings as `default` has networks, each with its own seed and held-out videos."""


@dataclass(frozen=True)
class Study:
    train: list[Label]
    test: list[Label]
    features: FeatureSource
    out: Path
    preset: str
    changes: Mapping[str, Any]
    seeds: Sequence[int]
    val: Sequence[Label] = ()
    """Labels to stop on, which are never corrupted. Without them a part of the training labels is held out."""
    strict: bool = False
    _sentences: EncodedTexts = field(default_factory=dict, repr=False)

    def labels(self, corruption: Corruption | None, seed: int) -> list[Label]:
        if corruption is None:
            return self.train
        return corrupt_labels(self.train, corruption.kind, corruption.ratio, seed, corruption.level)

    def changed(self, corruption: Corruption | None) -> float:
        """The percentage of the training labels that a corruption really changes, with the first seed."""
        pairs = zip(self.labels(corruption, self.seeds[0]), self.train, strict=True)
        return 100 * fmean((new.query, new.spans) != (old.query, old.spans) for new, old in pairs)

    def score(self, model: Model) -> dict[str, float]:
        found = locate_labels(model, self.features, self.test)
        return score([label.spans for label in self.test], [each.moments for each in found], self.strict)

    def blind(self) -> dict[str, float]:
        return score([label.spans for label in self.test], blind_moments(self.train, self.test), self.strict)

    def mean(self, name: str, run: Run) -> dict[str, float]:
        """The test scores, averaged over the seeds."""
        each = [self.results(name, run, seed)["scores"] for seed in self.seeds]
        return {metric: fmean(scores[metric] for scores in each) for metric in each[0]}

    def results(
        self,
        name: str,
        run: Run,
        seed: int,
        measures: Mapping[str, Callable[[Fitted], Any]] | None = None,
        watch: Watcher | None = None,
    ) -> Results:
        """`scores` on the test labels and each of `measures` (as JSON), from disk if this run has been done."""
        settings, measures = resolve(self.preset, {**self.changes, **run.changes}), measures or {}
        trainings = settings.folds if run.averaged else 1
        protocol = len(self.train), len(self.val), self.strict, settings, run.corruption, trainings, seed
        key = fingerprint([*self.train, *self.val, *self.test], self.features, *protocol)
        path = self.out / "runs" / f"{key[:16]}.json"
        try:
            done: Results = json.loads(path.read_bytes())
        except (FileNotFoundError, ValueError):
            done = {}
        if done and all(measure in done for measure in measures):
            return done
        log.info("Running %s, seed %d", name, seed)
        labels = self.labels(run.corruption, seed)
        fits = [
            fit(labels, self.features, settings, seed + 1000 * index, self.val, watch=watch, sentences=self._sentences)
            for index in range(trainings)
        ]
        model = replace(
            fits[0].model,
            networks=[network for each in fits for network in each.model.networks],
            sharpness=fmean(each.model.sharpness for each in fits),
        )
        done |= {"name": name, "seed": seed, "epochs": len(fits[0].history) - 1, "scores": self.score(model)}
        done |= {"distrusted": fits[0].kept.validation.distrusted} | {
            key: take(fits[0]) for key, take in measures.items()
        }
        write_text(path, json.dumps(done))
        return done
