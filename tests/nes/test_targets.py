"""The console's code, compiled here for the machines that users have."""

import pytest
from llvmlite import binding as llvm

from tests.nes.programs import START, store
from warpzone.nes import native
from warpzone.nes.disassembly import find_entries
from warpzone.nes.recompiler import block_name, blocks_module, interpreter_module

# A loop that reads and writes devices, calls a routine and branches.
PRG = bytes.fromhex(store(0x2000, 0x80) + "ad1640 200f80 d0f8 0000 60").ljust(0x7FFA, b"\x02")
PRG += START.to_bytes(2, "little") * 3


@pytest.mark.parametrize(
    ("triple", "start_of_file"),
    [
        ("arm64-apple-darwin24.0.0", b"\xcf\xfa\xed\xfe\x0c\0\0\x01"),
        ("aarch64-unknown-linux-gnu", b"\x7fELF\x02\x01\x01" + bytes(9) + b"\x01\0\xb7\0"),
        ("x86_64-pc-windows-msvc", b"\x64\x86"),
    ],
    ids=["ARM macOS", "ARM Linux", "Windows"],
)
def test_the_console_compiles_to_code_without_unwinding_tables(triple, start_of_file, monkeypatch):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    monkeypatch.setattr(llvm, "get_process_triple", lambda: triple)
    modules = {
        "run_cpu": interpreter_module(),
        block_name(START): blocks_module(PRG, find_entries(PRG)),
    }
    for symbol, module in modules.items():
        code = native._compile(module)
        assert code.startswith(start_of_file) and symbol.encode() in code
        sections = llvm.ObjectFileRef.from_data(code).sections()
        filled = {section.name().strip(b"._") for section in sections if section.size()}
        assert filled - {b"strtab", b"symtab", b"rela.text"} == {b"text"}
