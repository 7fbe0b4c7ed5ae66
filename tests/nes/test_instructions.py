"""Results, flags and cycles against values worked by hand from the 6502's data sheet."""

import pytest

from tests.nes.programs import BREAK, machine_with, run, step
from warpzone.nes.instructions import INSTRUCTIONS

# Source; its bytes; registers and RAM afterwards; the flags that are set.
CASES = [
    ("LDA #0", "a900", {"a": 0}, "Z"),
    ("LDX #$80", "a280", {"x": 0x80}, "N"),
    ("LDY #1 TYA TAX", "a001 98 aa", {"a": 1, "x": 1}, ""),
    ("LDX #$90 TXA TAY", "a290 8a a8", {"y": 0x90}, "N"),
    ("LDX #0 LDA #1 TXS", "a200 a901 9a", {"sp": 0}, ""),
    ("TSX", "ba", {"x": 0xFD}, "N"),
    ("LDA #$50 ADC #$50", "a950 6950", {"a": 0xA0}, "NV"),
    ("LDA #$d0 ADC #$90", "a9d0 6990", {"a": 0x60}, "VC"),
    ("SEC LDA #$ff ADC #0", "38 a9ff 6900", {"a": 0}, "ZC"),
    ("SED LDA #9 ADC #1", "f8 a909 6901", {"a": 0x0A}, ""),
    ("SEC LDA #$50 SBC #$b0", "38 a950 e9b0", {"a": 0xA0}, "NV"),
    ("SEC LDA #$d0 SBC #$70", "38 a9d0 e970", {"a": 0x60}, "VC"),
    ("SEC CLC LDA #5 SBC #4", "38 18 a905 e904", {"a": 0}, "ZC"),
    ("LDA #$7f ADC #1 CLV", "a97f 6901 b8", {"a": 0x80}, "N"),
    ("LDA #$cc AND #$aa", "a9cc 29aa", {"a": 0x88}, "N"),
    ("LDA #$cc ORA #$aa", "a9cc 09aa", {"a": 0xEE}, "N"),
    ("LDA #$cc EOR #$aa", "a9cc 49aa", {"a": 0x66}, ""),
    ("LDA #$90 CMP #1", "a990 c901", {"a": 0x90}, "NC"),
    ("LDX #5 CPX #5", "a205 e005", {"x": 5}, "ZC"),
    ("LDY #1 CPY #$ff", "a001 c0ff", {"y": 1}, ""),
    ("LDA #$c0 STA 0 LDA #1 BIT 0", "a9c0 8500 a901 2400", {"a": 1}, "NVZ"),
    ("DEX DEY INX", "ca 88 e8", {"x": 0, "y": 0xFF}, "Z"),
    ("INY DEC 0 INC 1", "c8 c600 e601", {"y": 1, 0: 0xFF, 1: 1}, ""),
    ("SEC LDA #$81 ASL", "38 a981 0a", {"a": 2}, "C"),
    ("SEC LDA #1 LSR", "38 a901 4a", {"a": 0}, "ZC"),
    ("SEC LDA #$40 ROL", "38 a940 2a", {"a": 0x81}, "N"),
    ("SEC ROR 0", "38 6600", {0: 0x80, "a": 0}, "N"),
    ("LDA #$80 PHA LDA #0 PLA", "a980 48 a900 68", {"a": 0x80, "sp": 0xFD, 0x1FD: 0x80}, "N"),
    ("SEC SED CLI PHP", "38 f8 58 08", {0x1FD: 0x39}, "C"),
    ("LDA #$ff PHA PLP CLD PHP", "a9ff 48 28 d8 08", {0x1FD: 0xF7}, "NVZC"),
    ("LDX #0 TXS LDA #7 PHA", "a200 9a a907 48", {"sp": 0xFF, 0x100: 7}, ""),
    ("LDX #3 STX $ff,Y LDY #2 STY $ff,X", "a203 96ff a002 94ff", {0xFF: 3, 2: 2}, ""),
    ("LDA #9 STA $1801", "a909 8d0118", {1: 9}, ""),
    ("LDA #9 LDY #3 STA $ffff,Y", "a909 a003 99ffff", {2: 9}, ""),
    ("LDX #1 LDA $7fff,X", "a201 bdff7f", {"a": 0xA2}, "N"),
    ("LDY #2 STY 0 LDA #9 STA ($ff),Y", "a002 8400 a909 91ff", {0x301: 9}, ""),
    ("LDX #3 STX 2 LDA #9 STA ($fe,X)", "a203 8602 a909 81fe", {0x300: 9}, ""),
    ("JSR sub INY halt sub: INX RTS", "200580 c8 02 e8 60", {"x": 1, "y": 1, 0x1FC: 2}, ""),
    ("LDX #3 loop: INY DEX BNE loop", "a203 c8 ca d0fc", {"y": 3}, "Z"),
]
# A row for each first digit of the opcode. A dot is an unofficial one.
CYCLES = """
    76...35.322..46. 25...46.24...47. 66..335.422.446. 25...46.24...47.
    66...35.322.346. 25...46.24...47. 66...35.422.546. 25...46.24...47.
    .6..333.2.2.444. 26..444.252..5.. 262.333.222.444. 25..444.242.444.
    26..335.222.446. 25...46.24...47. 26..335.222.446. 25...46.24...47.
"""
BRANCHES = {  # the register that each tests, and its values for falling through and for jumping
    0x10: ("n", 0x80, 0x7F),
    0x30: ("n", 0x7F, 0x80),
    0x50: ("v", 1, 0),
    0x70: ("v", 0, 1),
    0x90: ("c", 1, 0),
    0xB0: ("c", 0, 1),
    0xD0: ("z", 0, 5),
    0xF0: ("z", 5, 0),
}

both_ways = pytest.mark.parametrize("recompile", [False, True], ids=["interpreted", "recompiled"])


def flags_of(console):
    states = console["n"] & 0x80, console["v"], not console["z"], console["c"]
    return "".join(name for name, state in zip("NVZC", states, strict=True) if state)


def step_in_ram(machine, code, at=0x300, **registers):
    console = machine.power_on()
    console["ram"] = 0
    console["ram"][0x10] = 0xFF  # a pointer to the end of a page
    console["ram"][at : at + len(code)] = code
    for name, value in (registers | {"pc": at}).items():
        console[name] = value
    return step(machine, console), console["pc"]


@both_ways
@pytest.mark.parametrize(("source", "code", "after", "flags"), CASES, ids=[c[0] for c in CASES])
def test_results_and_flags(source, code, after, flags, recompile):
    console = run(machine_with(code, recompile=recompile))
    found = {key: (console if isinstance(key, str) else console["ram"])[key] for key in after}
    assert (found, flags_of(console)) == (after, flags)


@both_ways
def test_break_pushes_its_flag_and_skips_a_byte(recompile):
    console = run(machine_with("58 00 e8 c8", {BREAK: "08 68 40"}, recompile=recompile))
    assert console["ram"][0x1FB:0x1FE].tolist() == [0x30, 0x03, 0x80]
    assert (console["a"], console["x"], console["y"], console["modes"]) == (0x34, 0, 1, 0)


@both_ways
def test_an_indirect_jump_does_not_carry_into_the_next_page(recompile):
    pieces = {0x90FF: "00 b0", 0x9000: "a0", 0xA000: "a201", 0xB000: "a202"}
    assert run(machine_with("6c ff90", pieces, recompile=recompile))["x"] == 1


def test_every_opcode_takes_its_cycles():
    machine = machine_with("")
    expected = {code: int(n) for code, n in enumerate("".join(CYCLES.split())) if n != "."}
    assert set(INSTRUCTIONS) == set(expected)
    plain = {code: cycles for code, cycles in expected.items() if code not in BRANCHES}
    assert {code: step_in_ram(machine, [code, 0x20, 0])[0] for code in plain} == plain


@pytest.mark.parametrize(
    ("code", "cycles"),
    [("bdff00", 5), ("b9ff00", 5), ("b110", 6), ("9dff00", 5), ("9110", 6), ("feff00", 7)],
)
def test_only_reads_take_longer_across_a_page(code, cycles):
    assert step_in_ram(machine_with(""), list(bytes.fromhex(code)), x=1, y=1)[0] == cycles


@pytest.mark.parametrize("opcode", BRANCHES, ids=hex)
def test_branches(opcode):
    machine = machine_with("")
    flag, falls, jumps = BRANCHES[opcode]
    assert step_in_ram(machine, [opcode, 0x10], **{flag: falls}) == (2, 0x302)
    assert step_in_ram(machine, [opcode, 0x10], **{flag: jumps}) == (3, 0x312)
    assert step_in_ram(machine, [opcode, 0xFD], **{flag: jumps}) == (4, 0x2FF)
    # The page that counts is the next instruction's.
    assert step_in_ram(machine, [opcode, 0x01], at=0x3FE, **{flag: jumps}) == (3, 0x401)
