import pytest
from video_kinds import KINDS


@pytest.fixture(scope="session", params=KINDS)
def kind(request, tmp_path_factory):
    return KINDS[request.param](tmp_path_factory.mktemp("kind") / request.param)
