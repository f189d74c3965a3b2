"""What to learn from labels: classes from their examples, networks from sentences, or both; and which answers what."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import torch

from whenabouts.inference.model import Model
from whenabouts.inference.query import EncodedTexts
from whenabouts.inference.routing import sample_of, sentence_directions
from whenabouts.labels.label import Label, sentence_of
from whenabouts.library.recipe import FeatureSource
from whenabouts.metrics.detection import ClassScores
from whenabouts.settings.training import Settings
from whenabouts.training.class_report import report_on
from whenabouts.training.fitting import fit
from whenabouts.training.held_out import held_out_scores
from whenabouts.training.loop import Epoch
from whenabouts.training.teaching import bare_model, teach_classes
from whenabouts.training.verdict import beats, verdict_on

MANY_EXAMPLES = 200  # from which networks are tried beside the classes
NETWORKS_LEAD = 5  # points of mAP, from which they answer in the classes' place


@dataclass(frozen=True)
class Trained:
    """What `train` made."""

    model: Model
    """Ready for `find` and `predict`."""
    held_out: int
    """How many labels the scores are taken on."""
    scores: dict[str, dict[str, float]]
    """Metrics in percent for `trained`, `blind` and, where there is one, `training-free`; empty with none held out."""
    distrusted: float | None
    """The share of the labels that co-teaching takes to be wrong."""
    history: list[Epoch]
    """The loss and the validation of each epoch; empty where only classes were taught."""
    classes: dict[str, ClassScores] = field(default_factory=dict)
    """How well each class is found where it was held out."""
    untrained_classes: dict[str, ClassScores] = field(default_factory=dict)
    """The same with no training, where there is such an answer."""

    @property
    def verdict(self) -> str | None:
        """Where training did not help: that, and what to do about it."""
        return verdict_on(self.scores, self.classes, self.untrained_classes)


@dataclass(frozen=True)
class Course:
    labels: Sequence[Label]
    features: FeatureSource
    seed: int
    is_complete: bool
    earlier: Model | None


def learn(
    course: Course, settings: Settings, is_chosen: bool, val: Sequence[Label], checkpoint: Path | None
) -> tuple[Trained, Epoch | None]:
    """The result, and the epoch kept if networks were trained. `is_chosen` settings ask for networks."""
    earlier, trained = course.earlier, None
    model = replace(earlier, seed=course.seed) if earlier else bare_model(course.labels, course.features, course.seed)
    wants_classes = not is_chosen or course.is_complete or model.taught
    if wants_classes and (
        teaching := teach_classes(model, course.labels, course.features, course.is_complete, model.taught)
    ):
        report = report_on(teaching, model)
        model = replace(model, taught=report.taught)
        trained = Trained(model, report.held_out, report.scores, None, [], report.classes, report.untrained)
        names, spanned = set(map(sentence_of, model.classes)), [label for label in course.labels if label.spans]
        is_few = sum(len(label.spans) for label in spanned) < MANY_EXAMPLES
        # A few sentences with one example each teach networks nothing, but are all that foreign features can go by.
        is_enough = all(label.sentence in names for label in spanned) or (is_few and model.shared_space)
        if is_enough and (is_few or course.is_complete) and not is_chosen and not val:
            return trained, None
    networks, kept = _networks(course, settings, is_chosen, val, checkpoint)
    if trained is None or model.taught is None:
        return networks, kept
    taught, scores = model.taught, [each.scores.get("trained", {}).get("mAP", 0) for each in (networks, trained)]
    if not course.is_complete and networks.held_out >= MANY_EXAMPLES / 4 and scores[0] > scores[1] + NETWORKS_LEAD:
        marked = tuple(each.model_copy(update={"by_words": True}) for each in taught.description.classes)
        taught = replace(taught, description=taught.description.model_copy(update={"classes": marked}))
    else:
        networks = replace(networks, classes=trained.classes, untrained_classes=trained.untrained_classes)
    return replace(networks, model=replace(networks.model, taught=taught)), kept


def _networks(
    course: Course, settings: Settings, is_chosen: bool, val: Sequence[Label], checkpoint: Path | None
) -> tuple[Trained, Epoch]:
    earlier = course.earlier if course.earlier and course.earlier.networks else None
    settings = earlier.settings if earlier and earlier.settings and not is_chosen else settings
    # To networks, a label with no span says that its sentence happens somewhere in the video.
    labels, known = [label for label in course.labels if label.spans or not label.is_answered], EncodedTexts()
    fitted = fit(labels, course.features, settings, course.seed, val, checkpoint, sentences=known, start=earlier)
    model, (count, scores) = fitted.model, held_out_scores(fitted)
    if model.shared_space and settings.backbone == "compact" and not (earlier and earlier.known_sentences is None):
        directions = sentence_directions(model, list(dict.fromkeys(label.query for label in labels)), known)
        if earlier and earlier.known_sentences is not None:
            directions = torch.cat([earlier.known_sentences.float(), directions])
        sample, least = sample_of(directions)
        is_useful = earlier or (fitted.kept.number and (is_chosen or beats(scores, "training-free")))
        model = replace(model, known_sentences=sample if is_useful else sample[:0], least_likeness=least)
    return Trained(model, count, scores, fitted.kept.validation.distrusted, fitted.history), fitted.kept
