"""`whenabouts.suggest`: the moments that are most worth labelling next."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Unpack

from whenabouts.core.device_choice import on_device
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.outputs import Outputs
from whenabouts.core.spans import ScoredSpan, Span
from whenabouts.core.storage import StrPath
from whenabouts.data import loading
from whenabouts.data.options import Source, SourceOptions
from whenabouts.inference.detecting import occurrences
from whenabouts.inference.model import Model, loaded
from whenabouts.labels.formats import table
from whenabouts.labels.label import Label, sentence_of
from whenabouts.labels.reading import Labels
from whenabouts.labels.writing import format_of, write
from whenabouts.library.recipe import FeatureSource
from whenabouts.search.request import check_request
from whenabouts.training.excerpts import MOST_QUERIES
from whenabouts.training.teaching import model_of_classes

_LEAST_SCORE = 0.001
_MOST_LENGTHS = 4  # of its longest example: a longer moment is a whole video that is like nothing labelled


@on_device
def suggest(
    labels: Labels,
    *,
    out: StrPath | None = None,
    model: Model | StrPath | None = None,
    top: int = 20,
    overwrite: bool = False,
    **source: Unpack[SourceOptions],
) -> list[Label]:
    """Choose the moments whose labels would teach most, in all the videos of the source.

    Args:
        labels: What is labelled so far: a label file or folder, or a list of labels.
        out: A label file for the suggestions, whose suffix picks the format.
        model: A trained model or its folder. Without one, the labels' classes are learnt first.
        top: The most moments to suggest, from 1 to 1,000.
        overwrite: Replace an `out` that is not this verb's own earlier output, or has been edited since.
        source: Where the videos or features are, and how to read the labels; see `whenabouts.SourceOptions`.

    Returns:
        A label with one span for each moment, the classes taking turns. Its `extra` has the `score`.

    Raises:
        WhenaboutsError: The labels cannot be read, videos are missing, or `out` cannot be written.
    """
    check_request(top=top)
    options, is_table = Source.of(**source), out is not None and format_of(Path(out)) == "csv"
    output = Outputs("suggest", [out], overwrite, inputs=[labels, *options.feature_paths])
    model = loaded(model)
    options = model.source_for(options) if model else options
    given, durations = loading.load_with_the_rest(labels, options, model.recipe.seconds_per_row if model else None)
    model = model or model_of_classes(given.labels, given.features) or Model.training_free(given.features.recipe)
    queries = list({sentence_of(each): each for each in (*(it.query for it in given.labels), *model.classes)}.values())
    if len(queries) > MOST_QUERIES or not (model.networks or model.shared_space):
        queries = list(model.classes)
    if not queries:
        raise WhenaboutsError(f"the labels have over {MOST_QUERIES} queries, and no {setting('model')} names classes")
    chosen = worth_labelling(model, given.features, durations, queries, given.labels, top)
    if out is not None and chosen:
        with output.writing():
            if is_table:
                table.write(chosen, Path(out), for_marking=True)
            else:
                write(chosen, out, overwrite=True)
    return chosen


def worth_labelling(
    model: Model,
    features: FeatureSource,
    durations: dict[str, float],
    queries: Sequence[str],
    labelled: Sequence[Label],
    top: int,
) -> list[Label]:
    """Likely occurrences teach most: a true one is a new example, and a false one the worst kind of mistake."""
    answered: dict[tuple[str, str], list[Span]] = defaultdict(list)
    lengths: dict[str, list[float]] = defaultdict(list)
    for label in labelled:
        lengths[label.sentence] += [span.length for span in label.spans]
        everywhere = [Span(0, durations[label.video])] * label.absent
        answered[label.video, label.sentence] += [*label.spans, *label.wrong, *everywhere]
    longest = {sentence: max(own) for sentence, own in lengths.items() if own}
    open_ones: dict[str, dict[str, list[ScoredSpan]]] = {query: defaultdict(list) for query in queries}
    for video, query, span in occurrences(model, features, durations, queries, _LEAST_SCORE):
        is_answered = any(it.start < span.end and span.start < it.end for it in answered[video, sentence_of(query)])
        if not is_answered and span.end - span.start <= _MOST_LENGTHS * longest.get(sentence_of(query), math.inf):
            open_ones[query][video].append(span)
    turns = []
    for query, by_video in open_ones.items():
        # Each further moment of one video counts for less, since it is much like the first.
        ranked = sorted(
            (-span.score * 0.8**place, video, span)
            for video, spans in by_video.items()
            for place, span in enumerate(sorted(spans, key=lambda span: -span.score)[:top])
        )
        turns.append([(query, video, span) for _, video, span in ranked[:top]])
    chosen = [each for each in chain.from_iterable(zip_longest(*turns)) if each][:top]
    return [
        Label(
            f"{video} {span.start:.2f} {query}",
            query,
            video,
            (Span(round(span.start, 3), round(span.end, 3)),),
            durations[video],
            extra={"score": round(span.score, 3)},
        )
        for query, video, span in chosen
    ]
