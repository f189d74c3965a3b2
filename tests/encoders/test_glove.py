import json
import shutil

import numpy as np
import pytest
from planted_events import plant

import whenabouts
from whenabouts import encoders
from whenabouts.core.errors import WhenaboutsError

ROWS = ["the 1 0 0", ". . . 9 9 9", "at name@domain.com 8 8 8", "at 0 2 0", "café 0 0 -2.5e-1", "n't 3 0 4", "7 0 1 1"]


def test_a_model_finds_its_word_vectors_on_another_machine(tmp_path, monkeypatch):
    planted = plant(tmp_path / "home", videos=4)
    whenabouts.train(
        planted.labels, features=planted.features, out=tmp_path / "model", settings=planted.settings | {"epochs": 1}
    )

    def answers():
        return whenabouts.predict(planted.labels, features=planted.features, model=tmp_path / "model")

    expected = answers()
    (tmp_path / "vectors").mkdir()
    moved = planted.words.rename(tmp_path / "vectors/renamed.txt")
    with pytest.raises(WhenaboutsError, match=r"words.txt, which is not there.*WHENABOUTS_GLOVE"):
        answers()
    planted.words.write_text(moved.read_text().replace("1", "2"))
    with pytest.raises(WhenaboutsError, match="holds other ones"):
        answers()
    with monkeypatch.context() as patch:
        patch.setenv("WHENABOUTS_GLOVE", str(moved))
        assert answers() == expected

    shutil.copy(moved, tmp_path / "words.txt")  # beside a model that the first release wrote on Windows
    stored = json.loads((tmp_path / "model/model.json").read_text())
    del stored["glove_fingerprint"]
    (tmp_path / "model/model.json").write_text(json.dumps(stored | {"text_encoder": "C:\\data\\words.txt"}))
    assert answers() == expected


def glove(tmp_path, content):
    path = tmp_path / "vectors.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return encoders.text_encoder(path)


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(ROWS) + "\n",
        "\ufeff" + "\r\n".join(ROWS),
        "7 3\n" + " \n".join(ROWS) + "\n\n",
        "\n".join(ROWS[1:] + ROWS[:1]),
    ],
    ids=["plain", "windows", "word2vec header", "spaces in the first word"],
)
def test_words_get_their_rows(tmp_path, content):
    encoder = glove(tmp_path, content)
    first, second = encoder.encode(["At  the zoo.", "cafe\u0301 isn’t 7"])
    assert encoder.width == 3
    assert len(first.tokens) == 3
    assert first.tokens.tolist() == [[0, 2, 0], [1, 0, 0], [0, 0, 0]]
    assert first.sentence == pytest.approx(np.array([1, 2, 0]) / 5**0.5)
    assert second.tokens.tolist() == [[0, 0, -0.25], [0, 0, 0], [3, 0, 4], [0, 1, 1]]


def test_only_what_is_needed_is_read_and_a_cut_off_row_is_named(tmp_path):
    encoder = glove(tmp_path, "\n".join([*ROWS, "zoo 1"]))
    assert encoder.encode(["at"])[0].tokens.tolist() == [[0, 2, 0]]
    assert encoder.encode(["7 the"])[0].tokens.tolist() == [[0, 1, 1], [1, 0, 0]]
    with pytest.raises(WhenaboutsError, match="row 8: expected a word and 3 numbers"):
        encoder.encode(["zoo"])


def test_a_sentence_of_no_known_word_is_zero_and_said(tmp_path, caplog):
    encoded = glove(tmp_path, "\n".join(ROWS)).encode(["zoo", "?!"])
    assert [one.sentence.tolist() for one in encoded] == [[0, 0, 0]] * 2
    assert "no word of 2 sentence" in caplog.text


@pytest.mark.parametrize(
    "content", ["", b"PK\x03\x04\0\0 1 2", "the\t1\t0\n", "the 1 0\n".encode("utf-16"), "a b c\n", "a 1 2\rb 3 4\r"]
)
def test_other_files_are_refused(tmp_path, content):
    with pytest.raises(WhenaboutsError, match="is not a GloVe file"):
        glove(tmp_path, content)


def test_a_row_that_is_not_numbers_is_refused(tmp_path):
    with pytest.raises(WhenaboutsError, match="the row of 'dog'"):
        glove(tmp_path, "the 1 0\ndog nan 1\n").encode(["dog"])
