"""Where two streams answer for one video, what each adds to the other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from whenabouts.core.moments import Moment
from whenabouts.library.catalogue import Entry

_THROUGHOUT = 0.95  # of a video


def merged(moments: Sequence[Moment], entries: Mapping[str, Entry]) -> list[Moment]:
    """A picture that matches throughout, as a title slide does, says which video it is; the words then say when.

    So words that are at least half as likely go before that picture.
    """
    throughout = {
        each.video_id: each.score
        for each in moments
        if each.matched == "picture" and each.end - each.start >= _THROUGHOUT * entries[each.video_id].duration
    }

    def supported(moment: Moment) -> Moment:
        picture = throughout.get(moment.video_id, 0)
        if moment.matched == "picture" or not picture / 2 <= moment.score < picture:
            return moment
        return replace(moment, score=picture + (1 - picture) * moment.score / 10)

    return list(map(supported, moments)) if throughout else list(moments)
