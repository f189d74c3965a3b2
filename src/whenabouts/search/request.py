"""What may be asked of a search. Checked before anything slow is loaded or encoded."""

from whenabouts.core.console import is_utf8
from whenabouts.core.errors import WhenaboutsError, setting
from whenabouts.labels.limits import QUERY_CHARACTERS
from whenabouts.search.stills import Picture

MOST_MOMENTS = 1000


def check_request(query: str | Picture | None = None, top: int = 1, min_score: float | None = None) -> None:
    if isinstance(query, str):
        if len(query) > QUERY_CHARACTERS:
            raise WhenaboutsError(f"the sentence has {len(query):,} characters; the limit is {QUERY_CHARACTERS:,}")
        if not query.strip():
            raise WhenaboutsError('the sentence is blank; say what happens, as in "a dog jumps into the lake"')
        if not is_utf8(query):
            raise WhenaboutsError("the sentence is not valid UTF-8; check the terminal's encoding")
    if not 1 <= top <= MOST_MOMENTS:
        raise WhenaboutsError(f"{setting('top')} is {top}; it must be from 1 to {MOST_MOMENTS:,}")
    if min_score is not None and not 0 <= min_score <= 1:
        raise WhenaboutsError(f"{setting('min_score')} is {min_score}; it must be from 0 to 1")
