import pytest

from warpzone.nes import native


@pytest.fixture(autouse=True)
def _keep_test_programs_out_of_the_users_cache(monkeypatch, tmp_path_factory):
    monkeypatch.setattr(native, "cache_folder", lambda: tmp_path_factory.getbasetemp() / "nes")
