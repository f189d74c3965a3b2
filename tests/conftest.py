import signal
import time
from dataclasses import dataclass
from pathlib import Path

import platformdirs
import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

# A run started in the background ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """A cache folder of the tests' own, which subprocesses get too, with links to what is slow to download."""
    real, private = platformdirs.user_cache_path(), tmp_path_factory.mktemp("cache")
    for kept in ("huggingface", "matplotlib", "ms-playwright", "whenabouts/text"):
        (real / kept).mkdir(parents=True, exist_ok=True)
        (private / kept).parent.mkdir(exist_ok=True)
        (private / kept).symlink_to(real / kept, target_is_directory=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(private))
        yield


@pytest.fixture(autouse=True)
def private_library(tmp_path, monkeypatch):
    monkeypatch.setenv("WHENABOUTS_LIBRARY", str(tmp_path / "library"))


@pytest.fixture(scope="session")
def shared_data():
    """The public data sets, where they lie beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return folder


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def command(capsys):
    """Run `whenabouts ...` in this process."""
    from whenabouts.cli.app import main

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def in_berlin():
    """A zone that is not UTC, and whose clocks change."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()
