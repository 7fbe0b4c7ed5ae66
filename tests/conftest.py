"""A skipped test is one whose outside files are absent. With --no-skips they must be there."""

import pytest

from tests.outside import rom_path

collect_ignore = ["platforms"]  # which runs only when it is named


def pytest_runtest_setup(item):
    if item.get_closest_marker("needs_rom"):
        rom_path()


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped") if reporter else None
    if session.config.getoption("--no-skips") and skipped:
        reporter.write_line(f"\nWith --no-skips, {len(skipped)} skips fail the run", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_addoption(parser):
    parser.addoption("--endurance", action="store_true", help="Run the long tests too.")
    parser.addoption("--no-skips", action="store_true", help="Fail if any test is skipped.")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--endurance"):
        items[:] = [item for item in items if not item.get_closest_marker("endurance")]


@pytest.fixture
def length(request):
    """Picks between a quick test's length and the one for `--endurance`."""
    return lambda quick, full: full if request.config.getoption("--endurance") else quick
