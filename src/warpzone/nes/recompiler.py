"""Translating 6502 code to LLVM: a block for each known entry, and an interpreter for the rest.

A block runs only if the budget covers all of it. Otherwise the interpreter steps up to the last
cycle, so the two always stop on the same instruction.
"""

from collections.abc import Collection

from llvmlite import ir

from warpzone.nes.cartridge import NMI_VECTOR
from warpzone.nes.cpu import CONVENTION, PIECE, REGISTERS, Address, Cpu
from warpzone.nes.disassembly import straight_run
from warpzone.nes.instructions import INSTRUCTIONS, Instruction, interrupt
from warpzone.nes.ir import POINTER, WORD, Fields
from warpzone.nes.state import CONSOLE

RUN_CPU = ir.FunctionType(WORD, [POINTER, POINTER, WORD])
"""(console, board, budget) to the budget left, which is zero or a few cycles less."""
_NMI_CYCLES = 7
_MOST_EXTRA_CYCLES = 2


def block_name(address: int) -> str:
    return f"block_{address:04x}"


def opcode_name(opcode: int) -> str:
    return f"opcode_{opcode:02x}" if opcode in INSTRUCTIONS else "jam"


def interpreter_module() -> ir.Module:
    """`run_cpu`, `interpret` and a piece for each opcode. It is the same for every cartridge."""
    module = ir.Module()
    _emit_interpret(Cpu(_piece(module, "interpret"), {}))
    for opcode, instruction in INSTRUCTIONS.items():
        _emit_opcode(Cpu(_piece(module, opcode_name(opcode)), {}), instruction)
    # An unofficial opcode stops the CPU where it is.
    jam = Cpu(_piece(module, "jam"), {})
    jam.jump(jam.console.load("pc"), extra_cycles=jam.budget)
    resume = _piece(module, "resume")
    _emit_resume(Cpu(resume, {}))
    _emit_run_cpu(ir.Function(module, RUN_CPU, "run_cpu"), resume)
    return module


def blocks_module(prg: bytes, entries: Collection[int]) -> ir.Module:
    module = ir.Module()
    blocks = {address: _piece(module, block_name(address)) for address in sorted(entries)}
    for address, function in blocks.items():
        cpu = Cpu(function, blocks)
        lines = list(straight_run(prg, address, blocks))
        most_cycles = sum(line.instruction.cycles + _MOST_EXTRA_CYCLES for line in lines)
        for pc, instruction, operand in lines:
            # A write to a device can use up the budget.
            if pc == address or cpu.wrote_io:
                _interpret_if_short(cpu, pc, most_cycles)
                cpu.wrote_io = False
            instruction.emit(cpu, pc, operand)
        _fall_through(cpu)
    return module


def _piece(module: ir.Module, name: str) -> ir.Function:
    function = ir.Function(module, PIECE, name)
    function.calling_convention = CONVENTION
    function.attributes.add("nounwind")
    function.attributes.add("noimplicitfloat")  # no vector constants, so the code needs no data
    for pointer in function.args[:2]:
        pointer.add_attribute("noalias")
    return function


def _interpret_if_short(cpu: Cpu, pc: int, cycles: int) -> None:
    with cpu.builder.if_then(cpu.budget.compare("<", cycles).is_true, likely=False):
        cpu.console.store("pc", pc)
        # Address 0 is RAM, so its piece is always the interpreter.
        cpu.continue_in(cpu.board.function("by_address", PIECE, 0), cpu.budget)


def _fall_through(cpu: Cpu) -> None:
    if not cpu.builder.block.is_terminated:
        cpu.jump(cpu.next_pc)


def _emit_interpret(cpu: Cpu) -> None:
    with cpu.builder.if_then(cpu.budget.compare("<=", 0).is_true):
        for name in REGISTERS:
            cpu.console.store(name, getattr(cpu, name))
        cpu.builder.ret(cpu.budget.raw)
    opcode = cpu.read(Address(cpu.console.load("pc")))
    cpu.continue_in(cpu.board.function("by_opcode", PIECE, opcode), cpu.budget)


def _emit_opcode(cpu: Cpu, instruction: Instruction) -> None:
    pc = cpu.console.load("pc")
    operand = cpu.value(0)
    for place in range(instruction.size - 1):
        operand |= cpu.read(Address((pc + 1 + place) & 0xFFFF)) << 8 * place
    instruction.emit(cpu, pc, operand)
    _fall_through(cpu)


def _emit_resume(cpu: Cpu) -> None:
    pc = cpu.console.load("pc")
    with cpu.builder.if_then(cpu.console.load("nmi_pending").compare("==", 0).is_true):
        cpu.jump(pc)
    cpu.console.store("nmi_pending", 0)
    cpu.budget -= _NMI_CYCLES
    interrupt(cpu, pc, NMI_VECTOR, break_flag=0)


def _emit_run_cpu(function: ir.Function, resume: ir.Function) -> None:
    function.attributes.add("nounwind")
    builder = ir.IRBuilder(function.append_basic_block())
    console, board, budget = function.args
    registers = [Fields(builder, console, CONSOLE).load(name).raw for name in REGISTERS]
    builder.ret(builder.call(resume, [console, board, *registers, budget]))
