import pytest


@pytest.fixture
def own_folder(tmp_path, monkeypatch):
    """An empty current folder, which is also where the user's settings are looked for."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ZOETROPE_SETTINGS", str(tmp_path / "settings.toml"))
