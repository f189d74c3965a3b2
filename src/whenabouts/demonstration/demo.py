"""`demo`: the whole loop on videos drawn for it, through the same calls and defaults as any user's."""

from dataclasses import dataclass
from pathlib import Path

from whenabouts import labels
from whenabouts.auditing.audit import audit
from whenabouts.auditing.results import REPORT, Audit, file_names
from whenabouts.core.console import log
from whenabouts.core.device_choice import on_device
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.moments import Moment
from whenabouts.core.outputs import Outputs
from whenabouts.core.spans import label_iou
from whenabouts.core.storage import StrPath, write_text
from whenabouts.data.options import SourceOptions
from whenabouts.demonstration.footage import render
from whenabouts.inference.folder import DESCRIPTION
from whenabouts.labels.noise import corrupt_labels
from whenabouts.metrics.evaluation import evaluate
from whenabouts.search.find import find
from whenabouts.search.index import index
from whenabouts.search.predict import predict
from whenabouts.training.train import PLOT, train

VIDEOS, UNSEEN_VIDEOS, SPOILT_SHARE = 48, 12, 0.25
QUERY = "the inspector calls"  # the videos' own name for a purple creature, which no pretrained encoder can know
MARKER = "README.txt"
ABOUT = "Made by `whenabouts demo`, which writes here again each time that it runs.\n"


@dataclass(frozen=True)
class Demo:
    """What `demo` showed."""

    scores: dict[str, dict[str, float]]
    """On videos that training never saw, by `blind`, `training-free` and `trained`."""
    audit: Audit
    """Of the spoilt labels."""
    truly_wrong: int
    """How many of the flagged labels are."""
    moments: list[Moment]
    """What the trained model found for a sentence."""
    to_look_at: list[Path]
    """The files worth opening."""


@on_device
def demo(
    out: StrPath = "whenabouts-demo", encoder: str | None = None, *, overwrite: bool = False, device: str | None = None
) -> Demo:
    """Draw videos, spoil some of their labels, and then train, audit and find.

    Args:
        out: The folder for it all, which must be empty or an earlier demo's.
        encoder: A CLIP or SigLIP model, by hub name or folder.
        overwrite: Replace an earlier demo's files even where they have been edited since.
        device: Where networks run: `cpu`, `cuda`, `cuda:N` or `mps`; by default the best there is.

    Returns:
        What each step gave, and the files worth opening.

    Raises:
        WhenaboutsError: `out` holds other files or cannot be written, or the encoder cannot be loaded.
    """
    folder = Path(out)
    marker = folder / MARKER
    if folder.exists() and any(folder.iterdir()) and not (marker.is_file() and marker.read_bytes() == ABOUT.encode()):
        raise WhenaboutsError(f"{folder} holds other files; give the demo an empty folder with {setting('out')}")
    files = [folder / name for name in ("labels.jsonl", "test.jsonl", "found.png")]
    files += [folder / "model" / name for name in (DESCRIPTION, PLOT)]
    files += [folder / "audit" / name for name in file_names()]
    with Outputs("demo", files, overwrite, looks_own=lambda _: True).writing():  # the marker vouches for them
        write_text(marker, ABOUT)
        return _run(folder, encoder)


def _run(folder: Path, encoder: str | None) -> Demo:
    videos = folder / "videos"
    videos.mkdir(exist_ok=True)
    source: SourceOptions = {"videos": videos, "library": folder / "library", "encoder": encoder}

    log.info("1/5 Drawing %d videos, and putting %.0f%% of their training labels at random", VIDEOS, 100 * SPOILT_SHARE)
    truth = render(videos, VIDEOS, seed=0)
    unseen = sorted({label.video for label in truth})[-UNSEEN_VIDEOS:]
    test = [label for label in truth if label.video in unseen]
    noisy = corrupt_labels([label for label in truth if label.video not in unseen], "random", SPOILT_SHARE, seed=0)
    labels.write(noisy, folder / "labels.jsonl")
    labels.write(test, folder / "test.jsonl")

    log.info("2/5 Encoding them")
    index(videos, library=source["library"], encoder=encoder)
    untrained = evaluate(test, predict(test, **source), train=noisy)

    log.info("3/5 Training")
    model = train(folder / "labels.jsonl", out=folder / "model", overwrite=True, **source).model
    trained = evaluate(test, predict(test, model=model, **source))

    log.info("4/5 Auditing the labels")
    audited = audit(folder / "labels.jsonl", out=folder / "audit", **source)
    true_spans = {label.qid: label.spans for label in truth}
    flagged = [finding.label for finding in audited.findings if finding.flagged]
    truly_wrong = sum(label_iou(label.spans, true_spans[label.qid]) < 0.5 for label in flagged)

    log.info("5/5 Finding %r in the videos that training never saw", QUERY)
    files = [file for file in sorted(videos.iterdir()) if file.stem in unseen]
    found = find(QUERY, files, model=model, top=3, library=source["library"], timeline=folder / "found.png")

    scores = {"blind": untrained.blind or {}, "training-free": untrained.scores, "trained": trained.scores}
    pictures = [folder / "found.png", folder / "audit" / REPORT, folder / "model" / PLOT]
    return Demo(scores, audited, truly_wrong, found, [path for path in pictures if path.exists()])
