import pytest

from tests.raster.pipeline import optics


@pytest.fixture(scope="session")
def furnace(tmp_path_factory):
    """Light of 0.5 from all round."""
    return optics.write_hdr(tmp_path_factory.mktemp("light") / "furnace.hdr", lambda _: 0.5, 8)


@pytest.fixture(scope="session")
def compass(tmp_path_factory):
    return optics.write_hdr(tmp_path_factory.mktemp("light") / "compass.hdr", optics.compass, 64)
