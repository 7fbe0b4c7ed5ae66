"""Frames, interrupts and the devices on the bus."""

import numpy as np
import pytest

from tests.nes.programs import NMI, machine_with, run, step, store
from warpzone.nes.buttons import Button
from warpzone.nes.cartridge import NTSC, PAL, PAL_FCEUX

STROBE = store(0x4016, 1, 0)


def read_into_ram(address, count, first=0):
    low, high = address.to_bytes(2, "little")
    return "".join(f"ad {low:02x}{high:02x} 85 {first + n:02x} " for n in range(count))


def point_at(address):
    return store(0x2006, address >> 8, address & 0xFF)


@pytest.mark.parametrize(
    ("timing", "cycles"), [(NTSC, 29_780.5), (PAL, 33_247.3), (PAL_FCEUX, 35_463.8)]
)
def test_cycles_in_a_frame(timing, cycles):
    machine = machine_with("4c0080", timing=timing)
    console = run(machine, frames=2)
    before = int(console["cycle"])
    run(machine, 100, console=console)
    assert (console["cycle"] - before) / 100 == pytest.approx(cycles, abs=0.1)


@pytest.mark.parametrize(("timing", "cycles"), [(NTSC, 2_273), (PAL, 7_459), (PAL_FCEUX, 7_957)])
def test_the_length_of_vblank(timing, cycles):
    # The NMI waits about 1,286 cycles X times, and Y more turns of 5, then reads the flag.
    def flag_after(wait):
        long, short = divmod(wait - 1_286, 1_286)
        delay = f"a2{long + 1:02x} a000 88 d0fd ca d0fa a0{short // 5:02x} 88 d0fd"
        handler = {NMI: delay + read_into_ram(0x2002, 1)}
        return run(machine_with(store(0x2000, 0x80), handler, timing), frames=3)["ram"][0]

    assert (flag_after(cycles - 50), flag_after(cycles + 50)) == (0x80, 0)


@pytest.mark.parametrize(("ctrl", "count"), [(0x80, 8), (0, 0)])
def test_one_nmi_a_frame_after_two_idle_frames(ctrl, count):
    machine = machine_with(store(0x2000, ctrl) + "4c0580", {NMI: "e8 40"})
    assert run(machine, frames=10)["x"] == count


def test_the_nmi_pushes_where_to_resume_and_no_break_flag():
    console = run(machine_with(store(0x2000, 0x80) + "4c0580", {NMI: "02"}), frames=3)
    assert console["ram"][0x1FB:0x1FE].tolist() == [0xA4, 0x05, 0x80]


def test_turning_the_nmi_on_in_vblank_interrupts_at_once():
    handler = "c8 c001 d00b" + store(0x2000, 0, 0x80) + "e8"  # only the first NMI does so
    console = run(machine_with(store(0x2000, 0x80), {NMI: handler}), frames=3)
    assert (console["y"], console["x"]) == (2, 0)


def test_reading_the_status_clears_vblank():
    console = run(machine_with("ae0220 10fb ac0220"), frames=3)
    assert (console["x"], console["y"]) == (0x80, 0)


def test_the_controller_gives_eight_buttons_and_then_ones():
    buttons = Button.A | Button.START | Button.LEFT | Button.RIGHT
    console = run(machine_with(STROBE + read_into_ram(0x4016, 10)), buttons=buttons)
    assert (console["ram"][:10] - 0x40).tolist() == [1, 0, 0, 1, 0, 0, 1, 1, 1, 1]


def test_a_held_strobe_repeats_the_a_button():
    console = run(machine_with(store(0x4016, 1) + read_into_ram(0x4016, 3)), buttons=Button.A)
    assert console["ram"][:3].tolist() == [0x41] * 3


def test_dma_copies_a_page_from_the_sprite_address_on():
    machine = machine_with(store(0x2003, 4) + store(0x4014, 2))
    console = machine.power_on()
    console["ram"][0x200:0x300] = np.arange(256)
    assert [step(machine, console) for _ in range(4)] == [2, 4, 2, 4 + 512]
    assert np.array_equal(console["oam"], np.roll(np.arange(256), 4))


def test_sprite_memory_through_its_registers():
    code = store(0x2003, 0xFF) + store(0x2004, 7, 8) + store(0x2003, 0) + "ae0420"
    console = run(machine_with(code))
    assert (console["oam"][0xFF], console["x"]) == (7, 8)


def test_picture_memory_answers_one_read_late():
    code = point_at(0x2100) + store(0x2007, 7, 8) + point_at(0x2100) + read_into_ram(0x2007, 3)
    tiles = point_at(0x0010) + read_into_ram(0x2007, 2, first=3)
    assert run(machine_with(code + tiles))["ram"][:5].tolist() == [0, 7, 8, 0, 0xFF]


def test_the_palette_answers_at_once_and_shares_its_backdrop():
    code = point_at(0x3F10) + store(0x2007, 0x21) + point_at(0x3F00) + "ae0720"
    assert run(machine_with(code))["x"] == 0x21


def test_the_address_can_step_down_a_row_through_mirrored_registers():
    console = run(machine_with(store(0x2008, 4) + point_at(0x2000) + store(0x3FFF, 7, 8)))
    assert console["nametables"][[0, 1, 32]].tolist() == [7, 0, 8]


def test_reading_the_status_forgets_half_an_address():
    code = store(0x2006, 0x3F) + "ad0220" + point_at(0x2005) + store(0x2007, 7)
    assert run(machine_with(code))["nametables"][5] == 7


@pytest.mark.parametrize(("flags", "index"), [(1, 0), (0, 0x400)], ids=["vertical", "horizontal"])
def test_nametable_mirroring(flags, index):
    console = run(machine_with(point_at(0x2800) + store(0x2007, 7), flags=flags))
    assert np.flatnonzero(console["nametables"]).tolist() == [index]


def test_reset_restarts_the_program_and_keeps_ram():
    machine = machine_with("e600")
    console = run(machine)
    machine.reset(console)
    assert run(machine, console=console)["ram"][:8].tolist() == [2, 0, 0, 0, 255, 255, 255, 255]
