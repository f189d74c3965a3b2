"""An audit's summary for someone who knows neither its measures nor the terminal."""

from whenabouts.auditing.results import Summary


def in_plain_words(summary: Summary) -> list[str]:
    """The outcome comes first, and stands alone."""
    if summary.shift_by is not None:
        return [summary.outcome(), "That hides any other fault, so move them all first, and audit them again."]
    test = (
        f"In footage that it had not seen, the audit found the labelled moment {summary.judges_recall:.0f}% "
        f"of the time; guessing finds it {summary.blind_recall:.0f}% of the time."
    )
    if not summary.can_judge:
        cause = "They may be too few, or their sentences may be about something that it cannot see."
        return [summary.outcome(), cause, test]
    if summary.flagged:
        verb = "is" if summary.flagged == 1 else "are"
        outcome = f"Of {summary.labels:,} labels, {summary.flagged:,} {verb} flagged as likely to be wrong."
    else:
        outcome = f"None of the {summary.labels:,} labels is doubtful enough to be flagged."
    return [outcome, *summary.partial_lag(), test]
