import pytest

from whenabouts import WhenaboutsError, evaluate, labels
from whenabouts.labels.formats.subtitles import read_cues
from whenabouts.labels.options import Reading

FILES = {
    "a.csv": "video,query,start,end\r\na,café,1,2\r\n",
    "a.txt": "a 1 2##café\n",
    "a.jsonl": '{"vid": "a", "query": "café", "relevant_windows": [[1, 2]]}\n',
    "a.json": '{"a": {"duration": 9, "timestamps": [[1, 2]], "sentences": ["café"]}}',
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\ncafé\n",
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_decides_even_against_the_encoding_named(tmp_path, name, encoding):
    (tmp_path / name).write_bytes(("\ufeff" + FILES[name]).encode(encoding))
    for named in None, "windows-1252":
        (label,) = labels.read(tmp_path / name, Reading(encoding=named))
        assert (label.video, label.query, label.spans) == ("a", "café", ((1, 2),))


@pytest.mark.parametrize("name", FILES)
def test_any_other_encoding_must_be_named(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name].encode("cp1252"))
    with pytest.raises(WhenaboutsError, match=r"not UTF-8 text.*encoding='windows-1252'"):
        labels.read(tmp_path / name)
    assert labels.read(tmp_path / name, Reading(encoding="windows-1252"))[0].query == "café"


def test_predictions_durations_and_cues_take_the_encoding(tmp_path):
    texts = {
        "a.csv": "video,query,start,end\né,café,1,2\n",
        "durations.csv": "video,duration\né,9\n",
        "found.jsonl": '{"qid": 0, "query": "café", "vid": "é", "pred_relevant_windows": [[1, 2, 1]]}\n',
        "a.srt": FILES["a.srt"],
    }
    for name, text in texts.items():
        (tmp_path / name).write_bytes(text.encode("cp1252"))
    reading = {"encoding": "cp1252", "durations": tmp_path / "durations.csv"}
    assert labels.check(tmp_path / "a.csv", **reading).labels[0].duration == 9
    assert evaluate(tmp_path / "a.csv", tmp_path / "found.jsonl", **reading).scores["R1@0.5"] == 100
    assert read_cues(tmp_path / "a.srt", "cp1252") == [((1, 2), "café")]


@pytest.mark.parametrize("encoding", ["klingon", "hex", "undefined"])
def test_an_unknown_encoding_is_refused(encoding):
    with pytest.raises(WhenaboutsError, match="name a text encoding"):
        Reading(encoding=encoding)
