"""The check on spans that come from a page."""

from whenabouts.errors import WhenaboutsError
from whenabouts.spans import Span


def checked_span(start: float, end: float, duration: float) -> Span:
    """To the millisecond, and clipped to the video."""
    span = Span(round(start, 3), min(round(end, 3), duration))
    if not 0 <= span.start < span.end:
        raise WhenaboutsError(f"{start:g} to {end:g} is no span; it must run forwards, within 0 to {duration:g} s")
    return span
