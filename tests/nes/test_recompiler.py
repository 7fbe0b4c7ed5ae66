"""Recompiled code must leave every byte of the console as the interpreter does."""

import itertools

import numpy as np
import pytest

from tests.nes.programs import NMI, START, cache_programs_in, machine_with, run, store, word
from warpzone.nes import native
from warpzone.nes.disassembly import find_entries
from warpzone.nes.instructions import INSTRUCTIONS

NMI_ON = store(0x2000, 0x80)
AFTER_NMI_ON = START + 5
ADDRESSES = [0x0010, 0x02F0, 0x1FF0, 0x2002, 0x2005, 0x2007, 0x4014, 0x4016, 0x7FF0, 0xFFF0]


def random_program(rng):
    """An endless loop over every opcode, but for those that would jump to a random address."""
    wild = {0x40, 0x60, 0x6C}
    opcodes = rng.permutation(sorted(set(INSTRUCTIONS) - wild))
    sizes = [max(INSTRUCTIONS[opcode].size, 2 * (opcode == 0)) for opcode in opcodes]
    starts = list(itertools.accumulate(sizes, initial=AFTER_NMI_ON))
    code = NMI_ON
    for index, opcode in enumerate(opcodes):
        ahead = int(rng.choice(starts[index + 1 : index + 4]))
        if INSTRUCTIONS[opcode].mode == "rel":
            operand = ahead - starts[index + 1]
        elif INSTRUCTIONS[opcode].name in ("JMP", "JSR"):
            operand = ahead
        else:
            operand = int(rng.choice(ADDRESSES) if sizes[index] == 3 else rng.integers(256))
        code += f"{opcode:02x}" + word(operand)[: 2 * sizes[index] - 2]
    return code + "4c" + word(START)


def assert_same_both_ways(code, elsewhere=None, ram=0):
    machines = [machine_with(code, elsewhere, recompile=recompile) for recompile in (False, True)]
    interpreted, recompiled = consoles = [machine.power_on() for machine in machines]
    interpreted["ram"] = recompiled["ram"] = ram
    for frame in range(8):
        for machine, console in zip(machines, consoles, strict=True):
            machine.run_frame(console, frame)
        assert recompiled.tobytes() == interpreted.tobytes(), f"frame {frame}"
    return recompiled


@pytest.mark.parametrize("seed", range(12))
def test_random_programs(seed):
    rng = np.random.default_rng(seed)
    ram = rng.integers(256, size=0x800)
    console = assert_same_both_ways(random_program(rng), ram=ram)
    assert (console["ram"] != ram).sum() > 20


@pytest.mark.parametrize(
    "loop",
    [
        pytest.param("4c" + word(AFTER_NMI_ON), id="jump to itself"),
        pytest.param("a510 f0fc e611 c610 4c" + word(AFTER_NMI_ON), id="wait for the NMI"),
        pytest.param("2c0220 10fb e611 4c" + word(AFTER_NMI_ON), id="wait for vblank"),
        pytest.param("e8 4c" + word(AFTER_NMI_ON), id="count in a register"),
        pytest.param("ee1100 4c" + word(AFTER_NMI_ON), id="count in RAM"),
        pytest.param("ad1640 4a 90fa e611", id="read the controller"),
        pytest.param("ad0720 4c" + word(AFTER_NMI_ON), id="read picture memory"),
    ],
)
def test_skipping_idle_loops_is_exact(loop):
    assert_same_both_ways(NMI_ON + loop, {NMI: "e610 40"})


def test_a_loop_that_changes_only_the_overflow_flag_is_not_idle():
    # LDA #$40, STA 0, loop: BVS out, BIT 0, JMP loop, out: INC 1, JMP out
    console = assert_same_both_ways("a940 8500 7005 2400 4c0480 e601 4c0b80")
    assert console["v"] == 1


def test_a_jump_to_code_that_was_never_found():
    machine = machine_with(store(0, 0x34) + store(1, 0x92) + "6c0000", {0x9234: "a207"})
    assert 0x9234 not in find_entries(machine.cartridge.prg)
    assert run(machine)["x"] == 7


def test_a_jump_into_the_middle_of_an_instruction():
    # Falling through runs BIT $07a2. The jump lands on its operand, LDX #7.
    assert run(machine_with("2c a207 c8 c002 f003 4c0180"))["x"] == 7


def test_code_in_ram_runs_and_may_change():
    routine = store(0x300, 0xE8) + store(0x301, 0x60)  # INX, RTS
    console = run(machine_with(routine + "200003" + store(0x300, 0x88) + "200003"))
    assert (console["x"], console["y"]) == (1, 0xFF)


def test_a_table_of_addresses_after_a_call_is_followed():
    dispatch = "0a a8 68 8504 68 8505 c8 b104 8506 c8 b104 8507 6c0600"
    pieces = {0x9000: dispatch, 0xA000: "a201", 0xB000: "a202"}
    machine = machine_with("a901 200090 00a0 00b0", pieces)
    assert {0xA000, 0xB000} <= find_entries(machine.cartridge.prg)
    assert run(machine)["x"] == 2


def test_an_unofficial_opcode_stops_the_cpu_but_not_the_frame():
    console = run(machine_with("e8 ff e8"), frames=3)
    assert (console["x"], console["pc"], console["frame"]) == (1, START + 1, 3)


def test_compiled_code_is_reused_unless_it_is_damaged(tmp_path, monkeypatch, caplog):
    cache_programs_in(tmp_path, monkeypatch)
    caplog.set_level("INFO", native.__name__)

    def compilations():
        caplog.clear()
        assert run(machine_with("a207"))["x"] == 7
        return len(caplog.records)

    assert [compilations(), compilations()] == [2, 0]
    game = min(tmp_path.iterdir(), key=lambda path: path.stat().st_size)
    game.write_bytes(game.read_bytes()[:-100])
    assert [compilations(), compilations()] == [1, 0]


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    cache_programs_in(tmp_path / "file", monkeypatch)
    assert run(machine_with("a207"))["x"] == 7
