import json
import shutil
from fractions import Fraction

import av
import pytest
from fastapi.testclient import TestClient
from generated_videos import write_video
from made_sound import Parrot, write_sound

import whenabouts
from whenabouts import Library, Searcher, WhenaboutsError, encoders
from whenabouts.core.moments import Said
from whenabouts.labels.formats.subtitles import read_cues
from whenabouts.library import transcribing
from whenabouts.library.indexing import encode_videos
from whenabouts.library.locks import claim
from whenabouts.search.words import meanings
from whenabouts.search.words.lines import line_starts
from whenabouts.web.app import create_app

HARP = 2.5, 5.5, "the walrus plays a silver harp."
LINES = [
    (2, 5.5, "Well, the walrus plays a silver harp."),
    (5.5, 9, "Then Metternich argues about the budget tonight."),
]


@pytest.fixture(autouse=True)
def parrot(monkeypatch):
    return Parrot(monkeypatch)


@pytest.fixture
def talk(tmp_path):
    (tmp_path / "talks").mkdir()
    return write_sound(tmp_path / "talks/talk.wav")


@pytest.fixture
def film(tmp_path):
    return write_video(tmp_path / "films/film.mp4", 12, (2, 9), sound="aac")


def said(query, *paths, **options):
    moments = whenabouts.find(query, *paths, min_score=0.35, **options)
    return [(moment.start, moment.end, moment.words) for moment in moments if moment.matched == "words"]


def with_track(video, out, texts, disposition=0):
    with av.open(video) as source, av.open(out, "w") as target:
        copies = [target.add_stream_from_template(stream) for stream in source.streams]
        track = target.add_mux_stream("subrip")
        track.time_base, track.disposition = Fraction(1, 1000), disposition
        packets = [packet for packet in source.demux() if packet.size]
        for packet in packets:
            packet.stream = copies[packet.stream_index]
        for number, text in enumerate(texts, start=1):
            packets.append(cue := av.Packet(text.encode()))
            cue.stream, cue.time_base, cue.duration = track, Fraction(1, 1000), 1500
            cue.pts = cue.dts = 2000 * number
        target.mux(packets)
    return out


def test_a_quote_is_found_in_a_file_of_sound_despite_mishearings(talk, tmp_path, parrot):
    assert said("The Walrus plays a silver harp", talk.parent, clips=tmp_path / "clips") == [HARP]
    assert said("the wall rust plays a silver harp") == [HARP]
    assert said("metternik argues about") == [(6, 7.5, "Metternich argues about")]
    assert said("tonight") == [(5.5, 10, LINES[1][2])]  # a word or two comes with its line
    assert said("zebra comet") == []
    assert [clip.name for clip in (tmp_path / "clips").iterdir()] == ["talk_00-00-02.5_00-00-05.5.mp4"]
    assert said("silver harp", talk, timeline=tmp_path / "timeline.png") and parrot.batches == 1


def test_meaning_is_found_in_other_words_through_the_shortlist(talk, monkeypatch):
    cues = [f"00:00:{at / 10:06.3f} --> 00:00:{at / 10 + 0.1:06.3f}\nzebra {at}.\n" for at in range(100)]
    cues[70] = cues[70].replace("zebra 70", "walrus harp")
    talk.with_suffix(".vtt").write_text("\n".join(["WEBVTT\n", *cues]))
    monkeypatch.setattr(meanings, "_SHORTLISTED", 1)
    assert said("harp, budget and walrus", talk, top=1) == [(7, 7.1, "walrus harp.")]
    assert "about the budget" in said("the budget, they quarrel about", talk, subtitles=False)[0][2]


def test_pictures_come_first_and_a_library_gains_speech_without_encoding(film, siglip, parrot, monkeypatch):
    whenabouts.index(film, encoder=siglip, speech=False)
    assert said("walrus plays", film, speech=False) == said("walrus plays") == [] and not parrot.models
    searcher, meanwhile = Searcher(), []
    parrot.before_batch = lambda: meanwhile.extend(searcher.search(HARP[2], min_score=0).moments)
    monkeypatch.setattr(encoders, "frame_encoder", None)
    assert whenabouts.index(film, encoder=siglip).added == []
    assert {moment.matched for moment in meanwhile} == {"picture"}
    assert searcher.search(HARP[2]).moments[0].words == HARP[2]
    assert said(HARP[2], speech=False) == []


def test_find_does_not_wait_for_another_process_to_transcribe(film, siglip, command):
    (entry,) = whenabouts.index(film, encoder=siglip, speech=False).entries
    with claim(Library(), transcribing.speech_job(entry), wait=False):
        outcome = command("find", "harp", film, "--min-score", 0)
    assert (outcome.status, "still being transcribed" in outcome.err) == (0, True)


def test_training_does_not_transcribe_and_silence_loads_no_model(film, tmp_path, siglip, parrot):
    encode_videos({"film": film}, encoder=siglip)
    whenabouts.index(
        [write_sound(tmp_path / "quiet.wav", tones=[]), write_video(tmp_path / "mute.mp4")], encoder=siglip
    )
    assert whenabouts.transcript(tmp_path / "quiet.wav") == [] and not parrot.models


def test_an_interrupted_transcription_carries_on(tmp_path, parrot, monkeypatch):
    monkeypatch.setattr(transcribing, "CHUNKS_AT_ONCE", 1)
    path = write_sound(tmp_path / "long.wav", 60, [(2, 19), (22, 39), (42, 59)], rate=8000)

    def interrupt():
        if parrot.batches == 2:
            raise KeyboardInterrupt

    parrot.before_batch = interrupt
    with pytest.raises(KeyboardInterrupt):
        whenabouts.index(path)
    (work,) = Library().work_folder.glob("*-*")
    work.write_bytes(work.read_bytes()[:-1])  # the second batch was not written whole
    parrot.before_batch = lambda: None
    assert [line.start for line in whenabouts.transcript(path)] == [2, 5.5, 22, 25.5, 42, 45.5]
    assert (parrot.batches, work.exists()) == (4, False)


def test_subtitles_beside_a_file_stand_in_for_transcribing(talk, parrot, command):
    talk.with_suffix(".srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nZoë's comet\n", encoding="cp1252")
    outcome = command("find", "zoe's comet", talk, "--encoding", "windows-1252", "--format", "json")
    assert [(each["matched"], each["words"]) for each in json.loads(outcome.out)] == [("words", "Zoë's comet")]
    assert whenabouts.transcript(talk) == [(1, 2, "Zoë's comet")] and not parrot.models
    assert whenabouts.transcript(talk, subtitles=False) == LINES


@pytest.mark.parametrize(
    ("texts", "disposition", "lines"),
    [
        (["<i>A zebra</i>\nruns.", "A comet."], 0, [(2, 3.5, "A zebra runs."), (4, 5.5, "A comet.")]),
        (["A sign"], av.stream.Disposition.forced, LINES),
        (["F/2.8, SS 100, ISO 110, EV 0, GPS (8.1, 47.2, 19)"], 0, LINES),
    ],
)
def test_subtitles_inside_a_video_stand_in_unless_forced_or_telemetry(film, siglip, parrot, texts, disposition, lines):
    path = with_track(film, film.with_name("other.mkv"), texts, disposition)
    whenabouts.index(path, encoder=siglip)
    assert [(round(a, 1), round(b, 1), text) for a, b, text in whenabouts.transcript(path)] == lines
    assert said(lines[1][2])[0][2] == lines[1][2] and parrot.batches == (lines == LINES)


def test_a_transcript_is_exported_and_serves_a_later_index(film, tmp_path, siglip, command, parrot):
    assert command("transcript", film).out == f"   0:02  {LINES[0][2]}\n   0:06  {LINES[1][2]}\n"
    for name in "out.srt", "out.vtt":
        assert command("transcript", film, "--out", tmp_path / name).status == 0
        assert [(*span, text) for span, text in read_cues(tmp_path / name)] == LINES
    (tmp_path / "notes.txt").write_text("mine")
    assert "already holds" in command("transcript", film, "--out", tmp_path / "notes.txt").err
    assert "end its name in" in command("transcript", film, "--out", tmp_path / "out.doc").err
    assert "holds no sound" in command("transcript", write_video(tmp_path / "mute.mp4")).err
    assert whenabouts.index(film, encoder=siglip).entries == Library().entries()
    assert said(HARP[2]) == [HARP] and parrot.batches == 1


def test_the_page_gets_words_a_transcript_and_something_to_play(talk, tmp_path):
    whenabouts.index(talk)
    app = create_app(kept=tmp_path / "kept.sqlite", token="a-token-for-this-test")
    client = TestClient(app, "http://127.0.0.1", headers={"Authorization": f"Bearer {app.state.token}"})
    (moment,) = client.post("/api/search", json={"query": HARP[2]}).json()["moments"]
    assert (moment["matched"], moment["words"]) == ("words", HARP[2])
    video = f"/api/videos/{moment['video_id']}"
    assert [tuple(line.values()) for line in client.get(f"{video}/transcript").json()] == LINES
    values = client.get(f"{video}/relevance", params={"query": "walrus harp"}).json()["values"]
    assert len(values) == 12 and values[3] > values[8]
    assert client.get(f"{video}/preview?start=0&end=2").headers["content-type"] == "video/mp4"


def test_words_follow_their_file_and_go_with_it(talk, parrot, command):
    whenabouts.index(talk)
    moved = talk.rename(talk.with_name("moved.wav"))
    whenabouts.index([moved, shutil.copy(moved, talk.with_name("copy.wav"))])
    assert said(HARP[2]) == [HARP, HARP] and parrot.batches == 1
    write_sound(moved, 14, [(4, 11)])
    assert sorted(start for start, _, _ in said(HARP[2])) == [2.5, 4.5]
    assert "words only: 2 videos" in command("library", "describe").out
    command("library", "forget", talk.parent)
    assert list(Library().words_folder.iterdir()) == []


def test_a_damaged_transcript_or_another_model_transcribes_again(talk, parrot):
    whenabouts.index(talk)
    next(Library().words_folder.glob("*.speech.json")).write_text('{"format": 1, "tra')
    whenabouts.index(talk)
    for model in "other/whisper", "other/whisper", None:
        whenabouts.index(talk, speech_model=model)
    assert said(HARP[2]) == [HARP] and parrot.batches == 3


def test_without_the_speech_model_pictures_are_still_searched(film, talk, siglip, parrot, command):
    def offline():
        raise WhenaboutsError("cannot download")

    parrot.before_batch = offline
    outcome = command("find", "harp", film, "--encoder", siglip, "--min-score", 0)
    assert (outcome.status, "--no-speech" in outcome.err) == (0, True)
    assert command("find", "harp", talk).status == command("transcript", film).status == 2


def test_a_line_without_punctuation_ends_at_its_longest_pause():
    words = [Said(at + (at >= 9) / 2, at + 1 + (at >= 9) / 2, " word") for at in range(15)]
    assert list(line_starts(words)) == [0, 9]
