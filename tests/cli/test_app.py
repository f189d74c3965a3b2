import re
from pathlib import Path

import pytest

import whenabouts


def test_the_version(command):
    assert command("--version").out == f"whenabouts {whenabouts.__version__}\n"


def test_an_unexpected_exception_is_an_error_and_not_no_match(command, monkeypatch):
    monkeypatch.setattr("whenabouts.find", lambda *_, **__: 1 / 0)
    outcome = command("find", "a dog")
    assert (outcome.status, "please report it" in outcome.err) == (2, True)


def test_each_interface_words_a_setting_in_its_own_way(command):
    assert "--min-score is 2" in command("find", "a dog", "--min-score", 2).err
    with pytest.raises(whenabouts.WhenaboutsError, match="`min_score` is 2"):
        whenabouts.find("a dog", min_score=2)


def test_only_the_command_line_names_options():
    package = Path(whenabouts.__file__).parent
    below = (file for file in package.rglob("*.py") if file.relative_to(package).parts[0] != "cli")
    assert [file.name for file in below if re.search(r"[ `(\"]--[a-z]", file.read_text())] == []
