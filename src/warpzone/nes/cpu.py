"""The 6502's registers, addressing and bus, as an emitter of LLVM code.

Each piece of native code is a function that takes the registers as arguments and ends by jumping
to the next piece, so that they stay in the host's registers. `budget` counts the cycles left.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from llvmlite import ir

from warpzone.nes.cartridge import PRG_START
from warpzone.nes.ir import POINTER, WORD, Fields, Value, raw
from warpzone.nes.state import BOARD, CONSOLE

REGISTERS = ("a", "x", "y", "sp", "n", "z", "c")
PIECE = ir.FunctionType(WORD, [POINTER, POINTER, *[WORD] * (len(REGISTERS) + 1)])
CONVENTION = "ghccc"  # the one that passes ten arguments in registers
_READ_IO = ir.FunctionType(WORD, [POINTER, POINTER, WORD])
_WRITE_IO = ir.FunctionType(WORD, [POINTER, POINTER, WORD, WORD, WORD])

_IO_START, _PPU_STATUS, _STACK = 0x2000, 0x2002, 0x100
_SOUND = {*range(0x4000, 0x4014), 0x4015, 0x4017}


@dataclass(frozen=True)
class Address:
    """An address, and the bounds on it that are known before the code runs."""

    value: Value | int
    lowest: int = 0
    highest: int = 0xFFFF

    @classmethod
    def at(cls, value: Value | int) -> "Address":
        return cls(value, value, value) if isinstance(value, int) else cls(value)

    @classmethod
    def in_page_zero(cls, value: Value | int) -> "Address":
        return cls(value & 0xFF, 0, 0xFF)


class Cpu:
    """Emits one piece. `blocks` are the compiled pieces that it may jump to directly."""

    def __init__(self, function: ir.Function, blocks: Mapping[int, ir.Function]) -> None:
        self.builder = ir.IRBuilder(function.append_basic_block())
        console, board, *registers = function.args
        self.console = Fields(self.builder, console, CONSOLE)
        self.board = Fields(self.builder, board, BOARD)
        self.a, self.x, self.y, self.sp, self.n, self.z, self.c, self.budget = (
            Value(self.builder, register) for register in registers
        )
        self.next_pc: Value | int = 0
        self.has_effects = False
        """Whether running the piece again, from the same registers, could differ."""
        self.wrote_io = False
        self._function = function
        self._blocks = blocks
        self._at_entry = (self._loop_state(), self.budget)
        self._mode = "implied"
        self._operand: Value | int = 0
        self._address = Address(0)

    @property
    def registers(self) -> list[Value]:
        return [getattr(self, name) for name in REGISTERS]

    def value(self, value: Value | int) -> Value:
        return Value(self.builder, raw(value))

    # Operands

    def decode(self, mode: str, operand: Value | int, slow_across_pages: bool) -> None:
        """Work out the address that the next `load`, `store` or `target` refers to."""
        self._mode, self._operand = mode, operand
        index = self.x if mode.endswith("x") else self.y
        match mode:
            case "zp":
                self._address = Address.in_page_zero(operand)
            case "zp_x" | "zp_y":
                self._address = Address.in_page_zero(operand + index)
            case "abs":
                self._address = Address.at(operand)
            case "abs_x" | "abs_y":
                self._address = self._indexed(operand, index, slow_across_pages)
            case "ind":
                self._address = Address(self.read_pointer(Address.at(operand)))
            case "ind_x":
                self._address = Address(self.read_pointer(Address.in_page_zero(operand + index)))
            case "ind_y":
                base = self.read_pointer(Address.in_page_zero(operand))
                self._address = self._indexed(base, index, slow_across_pages)
            case "rel":
                self._address = Address.at(branch_target(self.next_pc, operand))

    def _indexed(self, base: Value | int, index: Value, slow_across_pages: bool) -> Address:
        if slow_across_pages:
            self.budget -= ((base & 0xFF) + index) >> 8
        if isinstance(base, int) and base + 0xFF <= 0xFFFF:
            return Address(base + index, base, base + 0xFF)
        return Address((base + index) & 0xFFFF)

    @property
    def target(self) -> Value | int:
        return self._address.value

    def load(self) -> Value:
        if self._mode == "imm":
            return self.value(self._operand)
        return self.a if self._mode == "acc" else self.read(self._address)

    def store(self, value: Value) -> None:
        if self._mode == "acc":
            self.a = value
        else:
            self.write(self._address, value)

    # The bus

    def read(self, address: Address) -> Value:
        at = self.value(address.value)
        if address.highest < _IO_START:
            return self.console.load("ram", at & 0x7FF)
        if address.lowest >= PRG_START:
            return self.board.load("prg", at & 0x7FFF)
        if address.lowest < _IO_START:
            return self._either(
                at.compare("<", _IO_START),
                lambda: self.read(Address(at, highest=_IO_START - 1)),
                lambda: self.read(Address(at, _IO_START, address.highest)),
            )
        if address.highest >= PRG_START:
            return self._either(
                at.compare(">=", PRG_START),
                lambda: self.read(Address(at, lowest=PRG_START)),
                lambda: self.read(Address(at, _IO_START, PRG_START - 1)),
            )
        self.has_effects |= address.value != _PPU_STATUS
        return self._call_io("read_io", _READ_IO, at)

    def read_pointer(self, address: Address) -> Value:
        """Two bytes, low first. The 6502 never carries into the next page to find the second."""
        following = address.value & 0xFF00 | (address.value + 1) & 0xFF
        second = Address(following, address.lowest & 0xFF00, address.highest | 0xFF)
        return self.read(address) | self.read(second) << 8

    def write(self, address: Address, value: Value | int) -> None:
        self.has_effects = True
        at = self.value(address.value)

        def to_ram() -> Value:
            self.console.store("ram", value, at & 0x7FF)
            return self.budget

        def to_io() -> Value:
            self.wrote_io = True
            return self._call_io("write_io", _WRITE_IO, at, value, self.budget)

        if address.highest < _IO_START:
            to_ram()
        elif address.value not in _SOUND:
            self.budget = self._either(at.compare("<", _IO_START), to_ram, to_io)

    def push(self, value: Value | int) -> None:
        self.write(Address(self.sp + _STACK, _STACK, _STACK + 0xFF), value)
        self.sp = (self.sp - 1) & 0xFF

    def pull(self) -> Value:
        self.sp = (self.sp + 1) & 0xFF
        return self.read(Address(self.sp + _STACK, _STACK, _STACK + 0xFF))

    def _call_io(self, name: str, signature: ir.FunctionType, *values: Value | int) -> Value:
        arguments = [self.console.pointer, self.board.pointer, *map(raw, values)]
        return Value(
            self.builder, self.builder.call(self.board.function(name, signature), arguments)
        )

    def _either(self, condition: Value, *arms: Callable[[], Value]) -> Value:
        """The first arm's value if the condition holds, or else the second's."""
        results = []
        with self.builder.if_else(condition.is_true) as scopes:
            for scope, arm in zip(scopes, arms, strict=True):
                with scope:
                    results.append((arm().raw, self.builder.block))
        merged = self.builder.phi(WORD)
        for result, block in results:
            merged.add_incoming(result, block)
        return Value(self.builder, merged)

    # Control

    def jump(self, target: Value | int, extra_cycles: Value | int = 0) -> None:
        budget = self.budget - extra_cycles
        block = self._blocks.get(target) if isinstance(target, int) else None
        if block is None:
            self.console.store("pc", target)
            block = self.board.function("by_address", PIECE, target)
        elif block is self._function and not self.has_effects:
            budget = self._skip_idle_turns(budget)
        self.continue_in(block, budget)

    def branch(self, condition: Value) -> None:
        with self.builder.if_then(condition.is_true):
            crosses_page = self.value(self.target ^ self.next_pc).compare(">", 0xFF)
            self.jump(self.target, extra_cycles=crosses_page + 1)

    def continue_in(self, piece: ir.Value, budget: Value) -> None:
        arguments = [self.console.pointer, self.board.pointer, *map(raw, [*self.registers, budget])]
        self.builder.ret(self.builder.call(piece, arguments, cconv=CONVENTION, tail="musttail"))

    def _loop_state(self) -> list[Value]:
        """All that a piece without effects can both change and branch on."""
        return [*self.registers, self.console.load("v"), self.console.load("status")]

    def _skip_idle_turns(self, budget: Value) -> Value:
        """A turn of a loop that changed nothing will repeat until the budget runs out."""
        state_at_entry, budget_at_entry = self._at_entry
        unchanged = self.value(1)
        for before, now in zip(state_at_entry, self._loop_state(), strict=True):
            unchanged &= before.compare("==", now)
        return self._either(unchanged, lambda: budget % (budget_at_entry - budget), lambda: budget)


def branch_target(next_pc: Any, operand: Any) -> Any:
    return (next_pc + (operand ^ 0x80) - 0x80) & 0xFFFF
