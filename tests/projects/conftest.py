from types import SimpleNamespace

import pytest
from generated_videos import write_video
from tiny_encoders import tiny_siglip

import whenabouts


@pytest.fixture(scope="package")
def encoder(tmp_path_factory):
    return tiny_siglip(tmp_path_factory.mktemp("siglip"))


@pytest.fixture
def gate(tmp_path, encoder):
    """A project with one indexed video, and `index` to index that, or another, again."""

    def index(path):
        return whenabouts.index(path, encoder=encoder, speech=False).entries[0].id

    file = write_video(tmp_path / "videos" / "gate.mp4", 20, (4, 8), rate=2)
    project = whenabouts.Project(tmp_path / "project", footage=tmp_path / "videos", encoder=encoder)
    return SimpleNamespace(project=project, labels=project.labels, file=file, id=index(file), index=index)
