import pytest

from tests.nes.programs import cache_programs_in


@pytest.fixture(autouse=True)
def _keep_test_programs_out_of_the_users_cache(monkeypatch, tmp_path_factory):
    cache_programs_in(tmp_path_factory.getbasetemp() / "nes", monkeypatch)
