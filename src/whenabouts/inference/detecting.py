"""Every occurrence of several queries, in one pass over each video."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from whenabouts.core.console import progress
from whenabouts.core.spans import ScoredSpan
from whenabouts.inference.composing import locate_sentences
from whenabouts.inference.locating import MOST_OCCURRENCES, Request
from whenabouts.inference.model import Model
from whenabouts.inference.query import Query, understand
from whenabouts.inference.routing import readers_of
from whenabouts.inference.search_size import given_the_search
from whenabouts.library.recipe import FeatureSource


def occurrences(
    model: Model, features: FeatureSource, durations: Mapping[str, float], queries: Sequence[str], least: float
) -> Iterator[tuple[str, str, ScoredSpan]]:
    """The video, query and span of each that scores `least`. A video's scores do not depend on the others."""
    model.check_rows(features, list(durations))
    taught = model.taught
    numbers = {query: number for query in queries if taught and (number := taught.number_of(query)) is not None}
    understood: dict[str, tuple[Model, Query]] = {}
    with progress("Detecting", sum(durations.values())) as advance:
        for video, duration in durations.items():
            by_examples = None
            if taught and numbers:
                by_examples = taught.locate(features, video, duration, list(numbers.values()), 0, least)
            found = dict(zip(numbers, by_examples, strict=True)) if by_examples else {}
            rest = [query for query in queries if query not in found]
            new = [query for query in rest if query not in understood]
            for query, reader in zip(new, readers_of(model, new), strict=True):
                understood[query] = reader, understand(reader, [query])[0]
            for is_trained in {understood[query][0] is model for query in rest}:
                asked = [query for query in rest if (understood[query][0] is model) == is_trained]
                reader = understood[asked[0]][0]
                windows = reader.windowing.cut(features, video, duration)
                requests = [Request(understood[query][1], windows) for query in asked]
                answers = locate_sentences(reader, features, requests, MOST_OCCURRENCES * len(windows))
                found |= {query: given_the_search([each])[0] for query, each in zip(asked, answers, strict=True)}
            for query in queries:
                table = found[query].table
                for start, end, score, _ in table[np.argsort(table[:, 0], kind="stable")].tolist():
                    if score >= least:
                        yield video, query, ScoredSpan(start, end, score)
            advance(duration)
