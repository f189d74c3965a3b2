"""Labels joined with features for training: examples, folds, batches and negatives."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from random import Random

import numpy as np
import torch
from torch import Tensor

from whenabouts.core import devices
from whenabouts.core.spans import Span, iou
from whenabouts.core.version import __version__
from whenabouts.data.batch import make_batch
from whenabouts.data.folds import Folds
from whenabouts.data.labelled_batch import LabelledBatch, Spans
from whenabouts.data.windows import Window, Windowing
from whenabouts.encoders import EncodedSentence
from whenabouts.encoders.bank import SentenceBank
from whenabouts.labels.label import Label
from whenabouts.library.recipe import FeatureSource

CACHED_BYTES = 2**29
ECHO_IOU = 0.95


class Agreement(IntEnum):
    """Whether other labels lie in a label's window, and whether one of them has all but the same span."""

    ALONE, UNECHOED, ECHOED = range(3)


@dataclass(frozen=True)
class Example:
    """A label as one window of its video shows it. Times count from the window's start."""

    label: int
    window: Window
    spans: tuple[Span, ...]
    others: tuple[Span, ...]
    """Where other labels put the same sentence: right answers too."""
    hidden: tuple[Span, ...]
    """Right answers that lie in another fold, which this example must not teach."""
    agreement: Agreement
    fold: int


class Dataset:
    def __init__(
        self,
        labels: Sequence[Label],
        texts: Sequence[tuple[EncodedSentence, ...]],
        features: FeatureSource,
        windowing: Windowing,
        seed: int,
        folds: Folds | None = None,
        bank: SentenceBank | None = None,
    ) -> None:
        self.labels, self.texts, self.features, self._bank = labels, texts, features, bank
        durations = {label.video: label.duration or 0.0 for label in labels}
        self.windows = {video: windowing.cut(features, video, duration) for video, duration in durations.items()}
        self._answers: dict[tuple[str, str], dict[Span, int]] = defaultdict(dict)  # each with its fold
        folds = folds or [[0] * max(1, len(label.spans)) for label in labels]
        owned: dict[str, list[tuple[float, float, int]]] = defaultdict(list)
        for index, label in enumerate(labels):
            self._answers[label.video, label.sentence].update(zip(label.spans, folds[index], strict=False))
            owned[label.video] += [(*span, index) for span in label.spans]
        self._spans_of = {video: (np.array(rows)[:, :2], np.array(rows)[:, 2]) for video, rows in owned.items() if rows}
        self.usual_length = float(np.median([span.length for label in labels for span in label.spans]))
        self.labellers = np.unique([label.labeller or "" for label in labels], return_inverse=True)[1]
        random = Random(seed)
        self.examples = [
            example
            for index, own in enumerate(folds)
            for fold in sorted(set(own))
            for example in self._examples(index, fold, random)
        ]
        self._cached: dict[Window, Tensor] = {}
        self._cached_bytes = 0

    def _examples(self, index: int, fold: int, random: Random) -> Iterable[Example]:
        """One for each window that it takes to show the label's spans in one fold."""
        label = self.labels[index]
        windows, (answers, hidden) = self.windows[label.video], self.answers(label, fold)
        remaining = [span for span in label.spans if span in answers]
        if not label.is_answered and len(windows) == 1:  # in a longer video, no window is known to hold the moment
            yield Example(index, windows[0], (), (), (), Agreement.ALONE, fold)
        while remaining:
            shown = [round(_shared_seconds(remaining[0], window), 3) for window in windows]
            most = max(shown)
            window = random.choice([window for window, seconds in zip(windows, shown, strict=True) if seconds == most])
            inside = [
                remaining[0],
                *(span for span in remaining[1:] if 2 * _shared_seconds(span, window) >= span.length),
            ]
            others = [span for span in answers if span not in inside]
            times, owners = self._spans_of[label.video]
            near = times[(owners != index) & (times[:, 0] < window.end) & (times[:, 1] > window.start)]
            echoed = (iou(near, np.array(inside[:1])) >= ECHO_IOU).any()
            agreement = Agreement.ECHOED if echoed else Agreement.UNECHOED if len(near) else Agreement.ALONE
            seen = _seen_from(window, inside), _seen_from(window, others), _seen_from(window, hidden)
            yield Example(index, window, *seen, agreement, fold)
            remaining = [span for span in remaining if span not in inside]

    def answers(self, label: Label, fold: int) -> tuple[list[Span], list[Span]]:
        """Wherever any label puts this one's sentence in its video: in this fold, and in the others."""
        folds = sorted(self._answers[label.video, label.sentence].items())
        return [span for span, its in folds if its == fold], [span for span, its in folds if its != fold]

    def batches(self, examples: Iterable[int], size: int, random: Random | None = None) -> list[list[int]]:
        """Batches that keep a window's examples together and windows of like length together; shuffled by `random`."""
        by_window: dict[Window, list[int]] = defaultdict(list)
        for example in examples:
            by_window[self.examples[example].window].append(example)
        # A window with very many labels is spread over batches, so that a step still sees several.
        most = max(1, size // 4) if random else size
        runs = []
        for window, members in by_window.items():
            if random:
                random.shuffle(members)
            for first in range(0, len(members), most):
                runs.append((window.steps * (random.uniform(0.8, 1.2) if random else 1), members[first : first + most]))
        ordered = [example for _, members in sorted(runs) for example in members]
        count = max(1, round(len(ordered) / size)) if random else -(-len(ordered) // size)
        batches = [ordered[len(ordered) * part // count : len(ordered) * (part + 1) // count] for part in range(count)]
        if random:
            random.shuffle(batches)
        return [batch for batch in batches if batch]

    def batch(self, indices: Sequence[int], negatives: Random | None = None) -> LabelledBatch:
        """With `negatives`, about as many of those are drawn as there are examples."""
        examples, device = [self.examples[index] for index in indices], devices.device()
        asked = [(example.label, example.window) for example in examples]
        if negatives:
            asked += self._negatives(examples, negatives)
        windows = {window: place for place, window in enumerate(dict.fromkeys(window for _, window in asked))}
        texts = [self.texts[label] for label, _ in asked]
        places = [windows[window] for _, window in asked]
        is_whole = [[level is levels[-1] for level in levels[:-1]] for levels in texts[: len(examples)]]
        return LabelledBatch(
            make_batch(list(windows), [self._rows(window) for window in windows], places, texts, device, self._bank),
            torch.tensor(indices),
            Spans.of([example.spans for example in examples], device),
            Spans.of([example.spans + example.others for example in examples], device),
            Spans.of([example.hidden for example in examples], device),
            torch.tensor(is_whole, device=device, dtype=torch.bool),
            torch.tensor([example.agreement.value for example in examples], device=device),
            torch.tensor(self.labellers[[example.label for example in examples]], device=device),
            torch.tensor([example.window.start for example in examples], device=device, dtype=torch.float32),
            self.usual_length,
        )

    def _negatives(self, examples: Sequence[Example], random: Random) -> Iterable[tuple[int, Window]]:
        """Sentences with another stretch of their own video, or with another video of the batch."""
        for example in examples:
            label = self.labels[example.label]
            own = self.windows[label.video]
            window = random.choice(own) if len(own) > 2 and random.random() < 0.5 else random.choice(examples).window
            answers = self._answers.get((window.video, label.sentence))
            # An empty entry means that the sentence happens in that video, but nobody has said when.
            if answers is None or (answers and not any(_shared_seconds(span, window) for span in answers)):
                yield example.label, window

    def _rows(self, window: Window) -> Tensor:
        if (rows := self._cached.get(window)) is None:
            rows = window.read(self.features).half()
            if self._cached_bytes < CACHED_BYTES:  # epochs visit all windows in turn, so evicting would gain nothing
                self._cached[window] = rows
                self._cached_bytes += rows.nbytes
        return rows


def _shared_seconds(span: Span, window: Window) -> float:
    return max(0.0, min(span.end, window.end) - max(span.start, window.start))


def _seen_from(window: Window, spans: Iterable[Span]) -> tuple[Span, ...]:
    return tuple(
        Span(max(span.start, window.start) - window.start, min(span.end, window.end) - window.start)
        for span in spans
        if _shared_seconds(span, window)
    )


def fingerprint(labels: Sequence[Label], features: FeatureSource, *more: object) -> str:
    """Differs wherever the labels, a sample of their rows, or `more` do."""
    digest = hashlib.sha256(ascii((__version__, features.recipe, more)).encode())
    for label in labels:
        digest.update(
            ascii((label.query, label.video, label.spans, label.duration, label.group, label.labeller)).encode()
        )
    videos = list({label.video: None for label in labels})
    for video in videos[:: max(1, len(videos) // 64)]:
        digest.update(features.rows(video, 0, min(8, features.row_count(video))).tobytes())
    return digest.hexdigest()
