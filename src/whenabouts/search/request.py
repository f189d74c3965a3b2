"""What may be asked of a search. Checked before anything slow is loaded or encoded."""

from __future__ import annotations

from typing import TYPE_CHECKING

from whenabouts import encoders
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.core.storage import StrPath
from whenabouts.search.pictures import Picture

if TYPE_CHECKING:
    from whenabouts.inference.model import Model

MOST_MOMENTS = 1000
LONGEST_QUERY = 10_000


def check_request(query: str | Picture, top: int, min_score: float | None) -> None:
    if isinstance(query, str):
        if len(query) > LONGEST_QUERY:
            raise WhenaboutsError(f"the sentence has {len(query):,} characters; the limit is {LONGEST_QUERY:,}")
        if not query.strip():
            raise WhenaboutsError('the sentence is blank; say what happens, as in "a dog jumps into the lake"')
        if query.encode(errors="replace").decode() != query:
            raise WhenaboutsError("the sentence is not valid UTF-8; check the terminal's encoding")
    if not 1 <= top <= MOST_MOMENTS:
        raise WhenaboutsError(f"{setting('top')} is {top}; it must be from 1 to {MOST_MOMENTS:,}")
    if min_score is not None and not 0 <= min_score <= 1:
        raise WhenaboutsError(f"{setting('min_score')} is {min_score}; it must be from 0 to 1")


def encoder_for_videos(model: Model, asked_for: StrPath | None) -> str:
    """The encoder that makes of a video the rows that `model` reads."""
    if model.recipe.encoder is None:
        raise WhenaboutsError(
            "the model was trained on features that cannot be made from a video here; "
            f"give such {setting('features')} to `predict`, or to `index` and then `find` with no path"
        )
    if asked_for is not None and encoders.canonical_name(asked_for) != model.recipe.encoder:
        raise WhenaboutsError(
            f"the model was trained on {model.recipe.encoder}, not {asked_for}; leave out {setting('encoder')}"
        )
    return model.recipe.encoder
