from tests.outside import rom_path


def pytest_runtest_setup(item):
    if item.get_closest_marker("needs_rom"):
        rom_path()
