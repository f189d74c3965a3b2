"""Audits put together directly, with no training."""

from collections import Counter

from whenabouts.auditing.given import Given, given_of
from whenabouts.auditing.results import Audit, Finding, Record, Summary
from whenabouts.core.spans import Span
from whenabouts.labels.copies import Copy
from whenabouts.labels.options import Reading
from whenabouts.labels.reading import parse, usable_labels

MARKUP = '<img src=x onerror="document.title=1"> a <b>red</b> square & {{ 1 + 1 }}'


def audit_of(labels, suspects, video_files=None, given=None, **summary):
    """`suspects` gives, by qid and most suspect first, a reason and the suggested spans. The first is corrected."""
    by_qid = {label.qid: label for label in labels}
    findings = [
        Finding(
            by_qid[qid],
            0.97 - 0.4 * rank / len(suspects),
            True,
            reason,
            tuple(Span(*span) for span in spans),
            corrected=rank == 0 and bool(spans),
        )
        for rank, (qid, (reason, spans)) in enumerate(suspects.items())
    ]
    flagged = Counter(finding.label.video for finding in findings)
    findings += [
        Finding(label, 0.1, False, "looks right", label.spans, False)
        for label in labels
        if label.spans and label.qid not in suspects
    ]
    sizes = Counter(label.video for label in labels)
    defaults = {
        "labels": len(findings),
        "flagged": len(suspects),
        "corrected": sum(finding.corrected for finding in findings),
        "bad_share": len(suspects) / len(findings),
        "lag_share": 0,
        "lag_seconds": 0,
        "judges_recall": 60,
        "blind_recall": 20,
        "too_weak": False,
        "worst_videos": [
            Record(name=video, labels=sizes[video], flagged=count, bad_share=count / sizes[video])
            for video, count in flagged.most_common(10)
        ],
        "labellers": [],
        "video_files": {video: str(path) for video, path in (video_files or {}).items()},
    }
    return Audit(Summary(**defaults | summary), findings, list(labels), given or Given(list(labels)))


def audit_of_file(path, suspects, **reading):
    rows = list(parse(path, Reading(**reading))[1])
    usable = usable_labels(rows, str(path))
    return audit_of(usable, suspects, given=given_of(rows, usable, (), Copy.of(path, Reading(**reading))))
