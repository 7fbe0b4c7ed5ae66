import pytest

from warpzone.viewer.pacer import Pacer


class FakeClock:
    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


def show(pacer, clock, frames, drawing_seconds, playing_seconds=0.0):
    drawn = 0
    for _ in range(frames):
        clock.sleep(playing_seconds)
        if pacer.wait_for_frame():
            clock.sleep(drawing_seconds)
            drawn += 1
    return drawn


@pytest.mark.parametrize("display_fps", [1000, 144, 60, 50, 20, 4])
def test_game_speed_does_not_depend_on_the_display(display_fps):
    clock = FakeClock()
    drawn = show(Pacer(60, clock), clock, 6000, 1 / display_fps)
    assert clock.now == pytest.approx(100, abs=0.3)
    assert drawn == pytest.approx(100 * min(display_fps, 60), rel=0.01)


def test_the_game_does_not_race_to_make_up_for_a_stall():
    clock = FakeClock()
    pacer = Pacer(60, clock)
    clock.sleep(10)
    assert show(pacer, clock, 61, 0) == 61
    assert clock.now == pytest.approx(11)


def test_a_game_that_cannot_keep_up_is_still_drawn():
    clock = FakeClock()
    drawn = show(Pacer(60, clock), clock, 600, 0, playing_seconds=0.02)
    assert drawn / clock.now > 8
