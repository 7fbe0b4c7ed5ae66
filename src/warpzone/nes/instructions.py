"""Every official 6502 instruction, once: what it does, its cycles, and its opcode in each mode.

An effect does not compute; it emits the code that will. The recompiler and its interpreter are both
made from this table.
"""

from collections.abc import Callable
from dataclasses import dataclass

from warpzone.nes.cartridge import BREAK_VECTOR
from warpzone.nes.cpu import Address, Cpu
from warpzone.nes.ir import Value

Effect = Callable[[Cpu], object]
INTERRUPT_FLAG, DECIMAL_FLAG, BREAK_FLAG = 0x04, 0x08, 0x10

OPERAND_BYTES = {
    **dict.fromkeys(["implied", "acc"], 0),
    **dict.fromkeys(["imm", "rel", "zp", "zp_x", "zp_y", "ind_x", "ind_y"], 1),
    **dict.fromkeys(["abs", "abs_x", "abs_y", "ind"], 2),
}

# Cycles in each mode. A read takes one more when its index carries into the next page.
READS = dict(imm=2, zp=3, zp_x=4, zp_y=4, abs=4, abs_x=4, abs_y=4, ind_x=6, ind_y=5)  # noqa: C408
WRITES = READS | {"abs_x": 5, "abs_y": 5, "ind_y": 6}
MODIFIES = {"acc": 2, "zp": 5, "zp_x": 6, "abs": 6, "abs_x": 7}


@dataclass(frozen=True)
class Instruction:
    name: str
    mode: str
    cycles: int
    slow_across_pages: bool
    effect: Effect

    @property
    def size(self) -> int:
        return 1 + OPERAND_BYTES[self.mode]

    def emit(self, cpu: Cpu, pc: Value | int, operand: Value | int) -> None:
        cpu.next_pc = (pc + self.size) & 0xFFFF
        cpu.budget -= self.cycles
        cpu.decode(self.mode, operand, self.slow_across_pages)
        self.effect(cpu)


INSTRUCTIONS: dict[int, Instruction] = {}


def define(name: str, effect: Effect, cycles: dict[str, int] | int, **opcodes: int) -> None:
    for mode, opcode in opcodes.items():
        count = cycles if isinstance(cycles, int) else cycles[mode]
        INSTRUCTIONS[opcode] = Instruction(name, mode, count, cycles is READS, effect)


def result(cpu: Cpu, value: Value) -> Value:
    """Cut a value to a byte, and set the negative and zero flags from it."""
    cpu.n = cpu.z = value & 0xFF
    return cpu.z


def assign(register: str, value: Callable[[Cpu], Value]) -> Effect:
    return lambda cpu: setattr(cpu, register, result(cpu, value(cpu)))


def modify(change: Callable[[Cpu, Value], Value]) -> Effect:
    return lambda cpu: cpu.store(result(cpu, change(cpu, cpu.load())))


def add(cpu: Cpu, value: Value) -> Value:
    total = cpu.a + value + cpu.c  # the NES has no decimal mode
    cpu.c = total >> 8
    cpu.console.store("v", ((cpu.a ^ total) & (value ^ total)) >> 7 & 1)
    return total


def compare(cpu: Cpu, register: Value) -> None:
    value = cpu.load()
    cpu.c = register.compare(">=", value)
    result(cpu, register - value)


def bit_test(cpu: Cpu) -> None:
    cpu.n = cpu.load()
    cpu.z = cpu.n & cpu.a
    cpu.console.store("v", cpu.n >> 6 & 1)


def shift_left(cpu: Cpu, value: Value, incoming: Value | int) -> Value:
    cpu.c = value >> 7
    return value << 1 | incoming


def shift_right(cpu: Cpu, value: Value, incoming: Value | int) -> Value:
    cpu.c = value & 1
    return value >> 1 | incoming << 7


def set_mode(cpu: Cpu, flag: int, on: bool) -> None:
    cpu.console.store("modes", cpu.console.load("modes") & ~flag | flag * on)


def push_status(cpu: Cpu, break_flag: int) -> None:
    flags = cpu.n & 0x80 | cpu.console.load("v") << 6 | cpu.z.compare("==", 0) << 1 | cpu.c
    cpu.push(flags | cpu.console.load("modes") | 0x20 | break_flag)


def pull_status(cpu: Cpu) -> None:
    status = cpu.pull()
    cpu.n, cpu.z, cpu.c = status, status & 2 ^ 2, status & 1
    cpu.console.store("v", status >> 6 & 1)
    cpu.console.store("modes", status & (INTERRUPT_FLAG | DECIMAL_FLAG))


def push_address(cpu: Cpu, address: Value | int) -> None:
    cpu.push(address >> 8 & 0xFF)
    cpu.push(address & 0xFF)


def pull_address(cpu: Cpu) -> Value:
    return cpu.pull() | cpu.pull() << 8


def call(cpu: Cpu) -> None:
    push_address(cpu, cpu.next_pc - 1)
    cpu.jump(cpu.target)


def interrupt(cpu: Cpu, resume_at: Value | int, vector: int, break_flag: int) -> None:
    push_address(cpu, resume_at)
    push_status(cpu, break_flag)
    set_mode(cpu, INTERRUPT_FLAG, True)
    cpu.jump(cpu.read_pointer(Address.at(vector)))


def return_from_interrupt(cpu: Cpu) -> None:
    pull_status(cpu)
    cpu.jump(pull_address(cpu))


def eight_modes(first: int) -> dict[str, int]:
    """The opcodes of an accumulator instruction, which all follow one pattern."""
    modes = ["ind_x", "zp", "imm", "abs", "ind_y", "zp_x", "abs_y", "abs_x"]
    return {mode: first + 4 * place for place, mode in enumerate(modes)}


def in_memory(first: int) -> dict[str, int]:
    """The same, for an instruction that changes a byte where it lies."""
    return {"zp": first, "abs": first + 8, "zp_x": first + 16, "abs_x": first + 24}


# fmt: off
# Loads, stores and transfers
define("LDA", assign("a", Cpu.load), READS, **eight_modes(0xA1))
define("LDX", assign("x", Cpu.load), READS, imm=0xA2, zp=0xA6, zp_y=0xB6, abs=0xAE, abs_y=0xBE)
define("LDY", assign("y", Cpu.load), READS, imm=0xA0, zp=0xA4, zp_x=0xB4, abs=0xAC, abs_x=0xBC)
define("STA", lambda cpu: cpu.store(cpu.a), WRITES,
       zp=0x85, zp_x=0x95, abs=0x8D, abs_x=0x9D, abs_y=0x99, ind_x=0x81, ind_y=0x91)
define("STX", lambda cpu: cpu.store(cpu.x), WRITES, zp=0x86, zp_y=0x96, abs=0x8E)
define("STY", lambda cpu: cpu.store(cpu.y), WRITES, zp=0x84, zp_x=0x94, abs=0x8C)
define("TAX", assign("x", lambda cpu: cpu.a),           2, implied=0xAA)
define("TAY", assign("y", lambda cpu: cpu.a),           2, implied=0xA8)
define("TXA", assign("a", lambda cpu: cpu.x),           2, implied=0x8A)
define("TYA", assign("a", lambda cpu: cpu.y),           2, implied=0x98)
define("TSX", assign("x", lambda cpu: cpu.sp),          2, implied=0xBA)
define("TXS", lambda cpu: setattr(cpu, "sp", cpu.x),    2, implied=0x9A)

# Arithmetic and logic
define("ORA", assign("a", lambda cpu: cpu.a | cpu.load()),          READS, **eight_modes(0x01))
define("AND", assign("a", lambda cpu: cpu.a & cpu.load()),          READS, **eight_modes(0x21))
define("EOR", assign("a", lambda cpu: cpu.a ^ cpu.load()),          READS, **eight_modes(0x41))
define("ADC", assign("a", lambda cpu: add(cpu, cpu.load())),        READS, **eight_modes(0x61))
define("SBC", assign("a", lambda cpu: add(cpu, cpu.load() ^ 0xFF)), READS, **eight_modes(0xE1))
define("CMP", lambda cpu: compare(cpu, cpu.a),                      READS, **eight_modes(0xC1))
define("CPX", lambda cpu: compare(cpu, cpu.x), READS, imm=0xE0, zp=0xE4, abs=0xEC)
define("CPY", lambda cpu: compare(cpu, cpu.y), READS, imm=0xC0, zp=0xC4, abs=0xCC)
define("BIT", bit_test,                        READS, zp=0x24, abs=0x2C)

# Counting and shifting
define("INX", assign("x", lambda cpu: cpu.x + 1), 2, implied=0xE8)
define("INY", assign("y", lambda cpu: cpu.y + 1), 2, implied=0xC8)
define("DEX", assign("x", lambda cpu: cpu.x - 1), 2, implied=0xCA)
define("DEY", assign("y", lambda cpu: cpu.y - 1), 2, implied=0x88)
define("INC", modify(lambda cpu, m: m + 1),                      MODIFIES, **in_memory(0xE6))
define("DEC", modify(lambda cpu, m: m - 1),                      MODIFIES, **in_memory(0xC6))
define("ASL", modify(lambda cpu, m: shift_left(cpu, m, 0)),      MODIFIES, **in_memory(0x06),
       acc=0x0A)
define("ROL", modify(lambda cpu, m: shift_left(cpu, m, cpu.c)),  MODIFIES, **in_memory(0x26),
       acc=0x2A)
define("LSR", modify(lambda cpu, m: shift_right(cpu, m, 0)),     MODIFIES, **in_memory(0x46),
       acc=0x4A)
define("ROR", modify(lambda cpu, m: shift_right(cpu, m, cpu.c)), MODIFIES, **in_memory(0x66),
       acc=0x6A)

# Flags and the stack
define("CLC", lambda cpu: setattr(cpu, "c", cpu.value(0)),      2, implied=0x18)
define("SEC", lambda cpu: setattr(cpu, "c", cpu.value(1)),      2, implied=0x38)
define("CLI", lambda cpu: set_mode(cpu, INTERRUPT_FLAG, False), 2, implied=0x58)
define("SEI", lambda cpu: set_mode(cpu, INTERRUPT_FLAG, True),  2, implied=0x78)
define("CLD", lambda cpu: set_mode(cpu, DECIMAL_FLAG, False),   2, implied=0xD8)
define("SED", lambda cpu: set_mode(cpu, DECIMAL_FLAG, True),    2, implied=0xF8)
define("CLV", lambda cpu: cpu.console.store("v", 0),            2, implied=0xB8)
define("PHA", lambda cpu: cpu.push(cpu.a),                      3, implied=0x48)
define("PHP", lambda cpu: push_status(cpu, BREAK_FLAG),         3, implied=0x08)
define("PLA", assign("a", Cpu.pull),                            4, implied=0x68)
define("PLP", pull_status,                                      4, implied=0x28)

# Branches take one more cycle when taken, and another when they land in a different page.
define("BPL", lambda cpu: cpu.branch(cpu.n & 0x80 ^ 0x80),       2, rel=0x10)
define("BMI", lambda cpu: cpu.branch(cpu.n & 0x80),              2, rel=0x30)
define("BVC", lambda cpu: cpu.branch(cpu.console.load("v") ^ 1), 2, rel=0x50)
define("BVS", lambda cpu: cpu.branch(cpu.console.load("v")),     2, rel=0x70)
define("BCC", lambda cpu: cpu.branch(cpu.c.compare("==", 0)),    2, rel=0x90)
define("BCS", lambda cpu: cpu.branch(cpu.c),                     2, rel=0xB0)
define("BNE", lambda cpu: cpu.branch(cpu.z),                     2, rel=0xD0)
define("BEQ", lambda cpu: cpu.branch(cpu.z.compare("==", 0)),    2, rel=0xF0)

# Jumps
define("JMP", lambda cpu: cpu.jump(cpu.target), {"abs": 3, "ind": 5}, abs=0x4C, ind=0x6C)
define("JSR", call,                                                    6, abs=0x20)
define("RTS", lambda cpu: cpu.jump((pull_address(cpu) + 1) & 0xFFFF),  6, implied=0x60)
define("RTI", return_from_interrupt,                                   6, implied=0x40)
define("BRK", lambda cpu: interrupt(cpu, cpu.next_pc + 1, BREAK_VECTOR, BREAK_FLAG),
       7, implied=0x00)
define("NOP", lambda cpu: None, 2, implied=0xEA)
# fmt: on
