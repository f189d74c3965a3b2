import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rattler.exceptions import GatewayError

import whenabouts
from whenabouts.core.errors import WhenaboutsError
from whenabouts.text import spacy_model
from whenabouts.text.levels import NOTHING, level_texts

MOPS = "The man in a red shirt mops the floor slowly"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """The user's parser, and an empty cache of parses."""
    spacy_model.load_parser()
    folder = tmp_path / "cache" / "whenabouts" / "text"
    monkeypatch.setattr(spacy_model, "cache_folder", lambda: folder)
    return folder


@pytest.mark.parametrize(
    ("sentence", "main_clause"),
    [
        (MOPS, "The man mops the floor"),
        ("person drinking from a glass of water in the hall.", "person drinking from a glass of water"),
        ("A woman is seen speaking to the camera", "A woman speaking to the camera"),
        ("A tall boy begins to paint the fence with a roller.", "A boy paint the fence"),
        ("We see a man painting a wall with a brush.", "a man painting a wall"),
        ("There are two dogs chasing a ball in the park.", "two dogs chasing a ball"),
        ("A girl is sitting on a bench reading a letter.", "A girl reading a letter"),
        ("The person washes and dries the old kettle at the sink.", "The person washes and dries the kettle"),
        ("person putting away the mop after lunch", "person putting away the mop"),
        ("Boy in green kicks the can across the yard", "Boy kicks the can"),
        ("The lighthouse at dusk", "The lighthouse at dusk"),
        ("The man does not open the heavy gate.", "The man does not open the gate"),
    ],
)
def test_the_main_clause_holds_the_action(sentence, main_clause):
    assert whenabouts.parse(sentence).main_clause == main_clause


def test_the_parts_of_table_2():
    assert level_texts([MOPS], ("adverbials", "attributives", "adverbials+attributives")) == [
        ("slowly", "in a red shirt", "in a red shirt slowly")
    ]
    assert level_texts([MOPS], ("main+adverbials", "main+attributives", "whole")) == [
        ("The man mops the floor slowly", "The man in a red shirt mops the floor", MOPS)
    ]


def test_with_several_verbs_the_second_level_adds_the_nearest_clause():
    levels = whenabouts.parse("She opens the tin, pours the soup and lights the stove.")
    assert levels[:2] == ("She opens the tin", "She opens the tin pours the soup")


def test_a_level_with_every_word_is_the_sentence_itself_and_one_with_none_gives_nothing_away():
    sentence = " A cat  chases a moth. "
    assert level_texts([sentence], ("main", "attributives")) == [(sentence, NOTHING)]


@pytest.mark.parametrize("sentence", ["", "  ", "?!", "the man runs and " * 100])
def test_what_cannot_be_parsed_is_read_whole(sentence):
    assert level_texts([sentence]) == [(sentence,) * 3]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*f"{MOPS} is seen to and begins , . who of there".split(), "\ud800", "\0", "猫"])))
def test_any_jumble_of_words_gives_three_levels(words):
    ((main, middle, whole),) = level_texts([" ".join(words)])
    assert whole == " ".join(words)
    assert len(main) <= len(middle) <= len(whole)
    assert bool(main) == bool(words)


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache with XDG_CACHE_HOME")
def test_a_cached_parse_needs_no_spacy(cache, monkeypatch):
    expected = level_texts([MOPS])
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache.parents[1]))
    script = f"import sys, whenabouts; print(whenabouts.parse({MOPS!r})[0], 'spacy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == f"{expected[0][0]} False\n"


def test_a_damaged_cache_is_named(cache, command):
    level_texts([MOPS])
    (stored,) = cache.glob("*.sqlite")
    stored.write_bytes(b"not a database" * 100)
    outcome = command("parse", MOPS)
    assert outcome.status == 2
    assert str(stored) in outcome.err


def test_a_failed_download_says_what_to_do_and_leaves_nothing(cache, monkeypatch):
    async def offline(scratch):
        raise GatewayError("no route")

    monkeypatch.setattr(spacy_model, "_download", offline)
    with pytest.raises(WhenaboutsError, match=r"no route.*run once with a network"):
        spacy_model.load_parser.__wrapped__()
    assert not any(path.is_dir() for path in cache.iterdir())


def test_the_command_prints_three_lines_a_sentence(command):
    outcome = command("parse", MOPS, "dogs bark\n\x1b[2J")
    lines = outcome.out.splitlines()
    assert lines[:3] == ["The man mops the floor", "The man mops the floor slowly", MOPS]
    assert len(lines) == 6
    assert "\x1b" not in outcome.out
    assert command("parse", " ").status == 2
