"""Finding a cartridge's code. What this misses is interpreted, so it only affects speed."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from warpzone.nes.cartridge import NMI_VECTOR, PRG_START, RESET_VECTOR
from warpzone.nes.cpu import branch_target
from warpzone.nes.instructions import INSTRUCTIONS, Instruction

_NEVER_CONTINUE = {"JMP", "JSR", "RTS", "RTI", "BRK"}


class Line(NamedTuple):
    pc: int
    instruction: Instruction
    operand: int


def straight_run(prg: bytes, pc: int, stop_at: Container[int] = ()) -> Iterator[Line]:
    """The instructions from `pc` on, with no branch taken, up to a jump or one of `stop_at`."""
    while PRG_START <= pc <= 0xFFFF and (instruction := INSTRUCTIONS.get(prg[pc - PRG_START])):
        if pc + instruction.size > 0x10000:
            return
        yield Line(pc, instruction, _number(prg, pc + 1, instruction.size - 1))
        pc += instruction.size
        if instruction.name in _NEVER_CONTINUE or pc in stop_at:
            return


def find_entries(prg: bytes) -> set[int]:
    """The addresses that jumps, branches, returns and interrupts are seen to lead to."""
    entries: set[int] = set()
    waiting = [_number(prg, vector, 2) for vector in (NMI_VECTOR, RESET_VECTOR)]
    while waiting:
        start = waiting.pop()
        if start not in entries:
            for line in straight_run(prg, start, entries):
                entries.add(start)
                waiting += _destinations(prg, line)
    return entries


def _destinations(prg: bytes, line: Line) -> list[int]:
    pc, instruction, operand = line
    following = pc + instruction.size
    if instruction.mode == "rel":
        return [branch_target(following, operand)]
    if instruction.name == "JSR":
        inline_table = _jumps_through_return_address(prg, operand)
        return [operand, *(_address_table(prg, following) if inline_table else [following])]
    return [operand] if (instruction.name, instruction.mode) == ("JMP", "abs") else []


def _jumps_through_return_address(prg: bytes, routine: int) -> bool:
    """Spot the 6502's switch statement: a call that is followed by a table of addresses."""
    body = [line.instruction for line in straight_run(prg, routine)]
    return sum(step.name == "PLA" for step in body) == 2 and body[-1].mode == "ind"


def _address_table(prg: bytes, at: int) -> Iterator[int]:
    end = 0xFFFF
    while at < end and (address := _number(prg, at, 2)) >= PRG_START:
        yield address
        if address > at:
            end = min(end, address)  # the table cannot run into code that it points to
        at += 2


def _number(prg: bytes, address: int, size: int) -> int:
    return int.from_bytes(prg[address - PRG_START :][:size], "little")
