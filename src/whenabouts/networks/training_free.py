"""Scores candidates with no training, where rows and sentences share a space. It favours no place in a video."""

from torch import Tensor, nn

from whenabouts.data.batch import Batch
from whenabouts.networks.evidence import Match, appearance_of, match_of, smooth
from whenabouts.networks.grid import candidates_of
from whenabouts.networks.seam import Scores

CONTRAST, MEAN, LOG_LENGTH, CHANGE = 0.6, 1.1, 0.8, 0.4


def span_log_probabilities(batch: Batch, match: Match) -> Tensor:
    """A moment matches better than the rest of its video, matches throughout, and is bounded by changes."""
    candidates = candidates_of(batch)
    change = appearance_of(batch).changes[batch.video_of_query, :, -1]
    logits = (
        CONTRAST * candidates.contrasts(match.strength)
        + MEAN * candidates.means(match.strength)
        + LOG_LENGTH * candidates.lengths.log()
        + CHANGE * (change[:, candidates.grid.starts] + change.gather(1, candidates.ends))
    )
    return logits.masked_fill(~candidates.mask, -1e4).log_softmax(1).masked_fill(~candidates.mask, 0)


def row_relevance(match: Match) -> Tensor:
    return smooth(match.standardised) + smooth(match.standardised, 3) + match.feedback / 2 - 2


class TrainingFree(nn.Module):
    def forward(self, batch: Batch) -> Scores:
        candidates, match = candidates_of(batch), match_of(batch, batch.text)
        return Scores(
            span_log_probabilities(batch, match), candidates.mask, candidates.spans, relevance=row_relevance(match)
        )
