import base64
import io
import re

import numpy as np
from generated_videos import red_quarters, write_video
from made_audits import MARKUP, audit_of
from PIL import Image

from whenabouts.auditing.report import MOST_SUSPECTS, write_report
from whenabouts.auditing.results import Record
from whenabouts.core.spans import Span
from whenabouts.labels.label import Label


def report(audit, tmp_path):
    write_report(audit, tmp_path / "report.html")
    return (tmp_path / "report.html").read_text(encoding="utf-8")


def test_users_text_stays_text(tmp_path):
    label = Label(MARKUP, MARKUP, MARKUP + "\udcff", (Span(0, 1),), 6)
    labeller = Record(name=MARKUP, labels=1, flagged=1, bad_share=1)
    page = report(audit_of([label], {MARKUP: ("wrong place", [(2, 4)])}, labellers=[labeller]), tmp_path)
    assert ("<img" in page, page.count("&lt;b&gt;red&lt;/b&gt; square &amp; {{ 1 + 1 }}")) == (False, 5)


def test_a_suspect_shows_its_label_against_the_suggestion(tmp_path, caplog):
    labels = [Label(0, "red", "a", (Span(0, 1.5),), 6), Label(1, "red", "gone", (Span(0, 3),), 6)]
    files = {"a": write_video(tmp_path / "a.mp4"), "gone": tmp_path / "gone.mp4"}
    page = report(audit_of(labels, dict.fromkeys((0, 1), ("starts early", [(3, 4.5)])), files), tmp_path)
    assert re.findall(r"--from: ([\d.]+); --to: ([\d.]+)", page)[:2] == [("0.0", "0.25"), ("0.5", "0.75")]
    jpegs = map(base64.b64decode, re.findall(r'base64,([^"]+)', page))
    assert [red_quarters(np.asarray(Image.open(io.BytesIO(jpeg)))) for jpeg in jpegs] == [[], [0]]
    assert ("gone.mp4" in caplog.text, str(tmp_path) in page) == (True, False)


def test_the_plots_count_every_label_and_the_list_is_bounded(tmp_path):
    labels = [Label(qid, "red", f"v{qid % 7}", (Span(13, 16),), 30) for qid in range(3000)]
    page = report(audit_of(labels, dict.fromkeys(range(1200), ("starts late", [(10, 17)]))), tmp_path)
    filled = re.findall(r'title="(about [^:]+): ([1-9][\d,]* flagged, \d+ not|0 flagged, [1-9][\d,]* not)', page)
    assert filled == [
        ("about +0 s", "0 flagged, 1,800 not"),
        ("about +3 s", "1,200 flagged, 0 not"),
        ("about -1 s", "1,200 flagged, 0 not"),
        ("about +0 s", "0 flagged, 1,800 not"),
    ]
    assert (page.count("<h3"), f"The worst {MOST_SUSPECTS} of 1,200" in page) == (MOST_SUSPECTS, True)


def test_an_audit_that_cannot_judge_says_so(tmp_path):
    page = report(audit_of([Label(0, "red", "a", (Span(0, 1),), 6)], {}, too_weak=True), tmp_path)
    assert ("too weak to judge" in page, "estimated to be wrong" in page, "<h3" in page) == (True, False, False)


def test_email_addresses_are_left_out_unless_asked_for(tmp_path):
    label = Label("ada@example.org-1", "ask bo@example.org", "cy@example.org/a.mp4", (Span(0, 1),), 6)
    labellers = [Record(name=name, labels=1, flagged=1, bad_share=1) for name in ("Di", "Ada <ada@example.org>")]
    audit = audit_of([label], {label.qid: ("wrong place", [(2, 4)])}, labellers=labellers)
    page = report(audit, tmp_path)
    assert ("example.org" in page, ">Di<" in page, ">Labeller 2<" in page) == (False, True, True)
    write_report(audit, tmp_path / "report.html", show_emails=True)
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("ada@example.org") == 2
