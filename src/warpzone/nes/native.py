"""Compiling the recompiler's output for this machine, caching it, and loading it."""

import logging
from collections.abc import Callable, Collection

import llvmlite
from llvmlite import binding as llvm
from llvmlite import ir

from warpzone.jit.cache import cache_file, keep, recall
from warpzone.jit.kernels import Record, source_digest
from warpzone.nes.cpu import CONVENTION
from warpzone.nes.recompiler import block_name, blocks_module, interpreter_module, opcode_name

_log = logging.getLogger(__name__)


def install_code(board: Record, prg: bytes, entries: Collection[int]) -> llvm.ExecutionEngine:
    """Point a board at native code for `prg`. The code lives as long as the returned engine."""
    # Only llvmlite's memory manager keeps code within reach of its jump tables.
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target(), use_lmm=True)
    objects = [_object_code("the 6502 interpreter", b"", interpreter_module)]
    if entries:
        identity = prg + repr(sorted(entries)).encode()
        objects.append(_object_code("the game", identity, lambda: blocks_module(prg, entries)))
    for code in objects:
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    find = engine.get_function_address
    board["run_cpu"] = find("run_cpu")
    board["by_opcode"] = [find(opcode_name(opcode)) for opcode in range(0x100)]
    board["by_address"] = find("interpret")
    board["by_address"][list(entries)] = [find(block_name(address)) for address in entries]
    return engine


def _target() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    # The small code model makes each jump between blocks one short instruction.
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        opt=2, codemodel="small", reloc="pic", jit=True
    )


def _object_code(what: str, identity: bytes, emit: Callable[[], ir.Module]) -> bytes:
    tools = source_digest(__name__), llvmlite.__version__, llvm.get_process_triple()
    file = cache_file("6502", tools, identity)
    if not (code := recall(file)):
        _log.info("Compiling %s to native code. This happens once.", what)
        keep(file, code := _compile(emit()))
    return code


def _compile(source: ir.Module) -> bytes:
    target = _target()
    source.triple, source.data_layout = target.triple, str(target.target_data)
    # Without dso_local, blocks would reach each other through a table.
    text = str(source).replace("define ", "define dso_local ")
    if not target.triple.startswith("x86"):  # on ARM, LLVM makes no tail calls with ours
        text = text.replace(CONVENTION, "preserve_nonecc")
    module = llvm.parse_assembly(text)
    passes = llvm.create_new_module_pass_manager()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    passes.run(module, llvm.create_pass_builder(target, llvm.create_pipeline_tuning_options()))
    return target.emit_object(module)
