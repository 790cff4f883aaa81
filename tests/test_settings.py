import os
from pathlib import Path

from council.settings import load_settings


def test_flags_then_variables_then_the_file(monkeypatch):
    Path("council.toml").write_text('model = "file"\nseed = 1\ntimeout = 1')
    monkeypatch.setenv("COUNCIL_MODEL", "variable")
    monkeypatch.setenv("COUNCIL_SEED", "2")
    monkeypatch.setenv("COUNCIL_ENDPOINT", "http://a:1, http://b:2/v1/chat/completions")
    settings = load_settings(model="flag", endpoint=None)
    assert (settings.model, settings.seed, settings.timeout) == ("flag", 2, 1)
    assert settings.endpoint == ["http://a:1/v1", "http://b:2/v1"]


def test_the_home_is_never_the_working_directory(monkeypatch, tmp_path):
    monkeypatch.setenv("COUNCIL_HOME", "")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    home = load_settings().home
    assert (home.is_absolute(), home.name) == (True, "council")
    assert home.parent != Path.cwd()


def test_telemetry_is_off():
    assert os.environ["DO_NOT_TRACK"] == os.environ["VLLM_NO_USAGE_STATS"] == "1"
    assert (
        os.environ["GX_ANALYTICS_ENABLED"]
        == os.environ["PREFECT_SERVER_ANALYTICS_ENABLED"]
        == "false"
    )
