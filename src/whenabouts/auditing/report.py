"""An audit as one self-contained page, with no script."""

import re
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from whenabouts import video
from whenabouts.auditing.results import Audit, Finding
from whenabouts.core.console import log, printable
from whenabouts.core.spans import Floats, Span, clock_text
from whenabouts.core.storage import LOOK, write_text

MOST_SUSPECTS, MOST_PICTURED, MOST_RECORDS, MOST_UNJUDGED = 500, 50, 100, 5000
_EMAIL = re.compile(r"[\w.+%'-]{1,64}(?:@|%40)[\w-]+(?:\.[\w-]+)*")
_MOST_SPANS = 20
_MARGIN_SECONDS = 150
_THUMBNAIL_SIDE = 240
_SUSPICION_BINS, _ERROR_BINS = 20, 21
_ERROR_BIN_SECONDS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 300)


class _Bin(NamedTuple):
    about: str
    flagged: int
    others: int


class _Histogram(NamedTuple):
    bins: list[_Bin]
    ticks: tuple[str, str, str]

    @property
    def tallest(self) -> int:
        return max(1, *(each.flagged + each.others for each in self.bins))


class _Lane(NamedTuple):
    spans: Sequence[Span]
    thumbnail: str | None


class _Suspect(NamedTuple):
    finding: Finding
    view: Span
    given: _Lane
    suggested: _Lane


def write_report(audit: Audit, path: Path, show_emails: bool = False) -> None:
    """The report is made to be passed on, so it holds no email address unless `show_emails`."""

    def users_text(text: str) -> str:
        return printable(text if show_emails else _EMAIL.sub("[email address]", text))

    pages = Environment(
        loader=PackageLoader("whenabouts.auditing", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {
        "clock": clock_text,
        "users_text": users_text,
        "grouped": "{:,}".format,
        "percent": "{:.0%}".format,
    }
    flagged = [finding for finding in audit.findings if finding.flagged]
    page = pages.get_template("report.html.jinja").render(
        look=LOOK.read_text(encoding="utf-8"),
        summary=audit.summary,
        can_judge=audit.summary.can_judge,
        suffix=audit.given.file.suffix if audit.given.file else "",
        corrected_name=audit.corrected_name,
        labellers=[
            record
            if show_emails or not _EMAIL.search(record.name)
            else record.model_copy(update={"name": f"Labeller {rank}"})
            for rank, record in enumerate(audit.summary.labellers, 1)
        ],
        unjudged=audit.given.unjudged,
        most_unjudged=MOST_UNJUDGED,
        suspicion=_suspicion_histogram(audit.findings),
        reasons=Counter(finding.reason for finding in flagged).most_common(),
        errors=_error_histograms(audit.findings),
        most_records=MOST_RECORDS,
        suspects=_suspects(flagged[:MOST_SUSPECTS], audit.summary.video_files),
    )
    write_text(path, page)


def _histogram(values: Floats, findings: Sequence[Finding], edges: Floats, abouts: Sequence[str]) -> list[_Bin]:
    """Values beyond the edges count in the outermost bins."""
    flagged = np.array([finding.flagged for finding in findings], bool)
    counts = (np.histogram(values.clip(edges[0], edges[-1])[part], edges)[0].tolist() for part in (flagged, ~flagged))
    return [_Bin(*each) for each in zip(abouts, *counts, strict=True)]


def _suspicion_histogram(findings: Sequence[Finding]) -> _Histogram:
    edges = np.linspace(0, 1, _SUSPICION_BINS + 1)
    abouts = [f"{low:.0%} to {low + edges[1]:.0%}" for low in edges[:-1]]
    values = np.array([finding.suspicion for finding in findings])
    return _Histogram(_histogram(values, findings, edges, abouts), ("0%", "50%", "100%"))


def _error_histograms(findings: Sequence[Finding]) -> dict[str, _Histogram]:
    """How far each label's start, and its end, lies from its suggestion's."""
    compared = [finding for finding in findings if finding.suggested]
    if not compared:
        return {}
    errors = np.array([_error(finding) for finding in compared])
    side = _ERROR_BINS // 2
    typical = np.quantile(np.abs(errors), 0.95)
    step = next((step for step in _ERROR_BIN_SECONDS if side * step >= typical), _ERROR_BIN_SECONDS[-1])
    edges = (np.arange(-side, side + 2) - 0.5) * step
    ticks = f"{side * step:g}+ s early", "on time", f"{side * step:g}+ s late"
    abouts = [ticks[0], *(f"about {step * place:+g} s" for place in range(1 - side, side)), ticks[-1]]
    return {
        name: _Histogram(_histogram(column, compared, edges, abouts), ticks)
        for name, column in zip(("Starts", "Ends"), errors.T, strict=True)
    }


def _error(finding: Finding) -> tuple[float, float]:
    """For the label's span that is nearest to the best suggestion."""
    best = finding.suggested[0]
    errors = ((span.start - best.start, span.end - best.end) for span in finding.label.spans)
    return min(errors, key=lambda error: abs(error[0]) + abs(error[1]))


def _suspects(findings: Sequence[Finding], video_files: dict[str, str]) -> list[_Suspect]:
    unreadable: list[video.UnreadableVideo] = []

    def lane(spans: Sequence[Span], file: str | None) -> _Lane:
        try:
            jpeg = video.thumbnail(file, sum(spans[0]) / 2, _THUMBNAIL_SIDE) if file and spans else None
        except video.UnreadableVideo as error:
            unreadable.append(error)
            jpeg = None
        return _Lane(spans[:_MOST_SPANS], b64encode(jpeg).decode() if jpeg else None)

    def suspect(rank: int, finding: Finding) -> _Suspect:
        label = finding.label
        file = video_files.get(label.video) if rank < MOST_PICTURED else None
        view = _surroundings([*label.spans, *finding.suggested], label.duration)
        return _Suspect(finding, view, lane(label.spans, file), lane(finding.suggested, file))

    with ThreadPoolExecutor(4) as threads:
        suspects = list(threads.map(suspect, range(len(findings)), findings))
    if unreadable:
        log.warning("the report lacks some thumbnails: %s", unreadable[0])
    return suspects


def _surroundings(spans: Sequence[Span], duration: float | None) -> Span:
    """All of a short video; of a long one, little enough that a span of seconds can be seen."""
    start, end = min(span.start for span in spans), max(span.end for span in spans)
    return Span(max(0.0, start - _MARGIN_SECONDS), max(end, min(duration or end, end + _MARGIN_SECONDS)))
