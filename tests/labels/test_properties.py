from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl
import pympi
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whenabouts import WhenaboutsError, labels
from whenabouts.core.spans import Span
from whenabouts.labels.label import Label
from whenabouts.labels.options import Reading

AWKWARD = ["=1+1", "'=", "-->", "<b>", "&amp;", "\n", "\r\n\r\n", "../", '"', ",", ";", "\t", "{\\an8}", "\u2028", "é "]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), min_size=1, max_size=4).map("".join)
sentences = texts.map(str.strip).filter(bool)
spans = st.tuples(st.integers(0, 50_000), st.integers(1, 40_000)).map(lambda ms: Span(ms[0] / 1000, sum(ms) / 1000))


@st.composite
def label_lists(draw):
    videos = draw(st.lists(st.sampled_from(["a", "-x_1.0_2.0", "day 1/é.mp4", "=v", "007"]), min_size=1, max_size=4))
    return [
        Label(
            draw(st.sampled_from([number, f"q{number}"])),
            draw(sentences),
            video,
            tuple(draw(st.lists(spans, min_size=1, max_size=3))),
            90.0,
            "shoot" if video == "a" else None,
            {"note": draw(sentences.filter(lambda text: text[0] not in "[{")), "ids": [1, 2]},
        )
        for number, video in enumerate(sorted(videos))
    ]


def there_and_back(written, name, to=None):
    with TemporaryDirectory() as folder:
        labels.write(written, Path(folder, name), to)
        return labels.read(Path(folder, name))


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.tsv", "a.json"])
@given(written=label_lists())
def test_what_is_written_reads_back_equal(name, written):
    assert there_and_back(written, name) == written


@given(written=label_lists())
def test_label_studio_reads_back_equal(written):
    read = there_and_back(written, "a.json", "label-studio")
    assert [replace(it, extra={k: v for k, v in it.extra.items() if k != "label_studio"}) for it in read] == written


@given(written=label_lists())
def test_webvtt_reads_back_equal(written):
    def cues(some):
        return sorted((label.video, span, label.query) for label in some for span in label.spans)

    assert cues(there_and_back(written, "folder", "vtt")) == cues(written)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    clean = [Label(qid, "a dog runs", "a", (Span(qid + 0.5, 9.0),), 30.0) for qid in range(2)]
    for name in "a.jsonl", "a.csv", "a.vtt", "a.json":
        labels.write(clean, folder / name)
    labels.write(clean, folder / "studio.json", "label-studio")
    (folder / "a.txt").write_text("a 1.0 2.0##a dog runs\nb 3 4##it sits\n")
    (folder / "a.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\na dog runs\n")
    (folder / "tacos.json").write_text(
        '{"a": {"fps": 30, "num_frames": 90, "timestamps": [[1, 9]], "sentences": ["x"]}}'
    )
    document = pympi.Elan.Eaf()
    document.add_annotation("default", 1000, 2500, "waves")
    document.to_file(str(folder / "a.eaf"))
    book = openpyxl.Workbook()
    for row in ["video", "query", "start", "end"], ["a", "x", 1, 2]:
        book.active.append(row)
    book.save(folder / "a.xlsx")
    return folder


TOKENS = [b"", b"null", b"[]", b"{}", b'"', b"-", b"1e999", b"NaN", b"0", b"\n", b",", b":", b"\xff", b"\0", b"9" * 400]
edits = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 8), st.sampled_from(TOKENS)), min_size=1, max_size=3)


@pytest.mark.parametrize(
    "name", ["a.jsonl", "a.csv", "a.vtt", "a.json", "studio.json", "a.txt", "a.srt", "tacos.json", "a.eaf", "a.xlsx"]
)
@given(edits=edits)
def test_a_mutated_file_gives_sound_labels_or_a_clear_error(samples, name, edits):
    content = (samples / name).read_bytes()
    for share, removed, added in edits:
        at = int(share * len(content))
        content = content[:at] + added + content[at + removed :]
    (samples / f"mutated-{name}").write_bytes(content)
    with suppress(WhenaboutsError):
        for label in labels.read(samples / f"mutated-{name}", Reading(fps=25)):
            assert label.query and label.video
            assert all(0 <= start < end <= (label.duration or end) for start, end in label.spans)
