import pytest
from tiny_encoders import tiny_siglip


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_siglip(tmp_path_factory.mktemp("encoder"))
