import subprocess
import sys

import pytest

# As with a build of torch for CUDA: a small gap is left, gigabytes away from any large one.
CROWDED = """
import mmap
from warpzone.mario.rom import read_rom
from warpzone.nes import native
from warpzone.nes.cartridge import PAL
from warpzone.nes.console import Machine

def reserve(size):
    return mmap.mmap(-1, size, mmap.MAP_PRIVATE, prot=0)

def crowded_create(*arguments, **options):
    gaps = [reserve(1 << 16) for _ in range(400)]
    held.extend([*gaps[::2], reserve(8 << 30), *(reserve(1 << 17) for _ in range(400))])
    return create(*arguments, **options)

held, create = [], native.llvm.create_mcjit_compiler
native.llvm.create_mcjit_compiler = crowded_create
machine = Machine(read_rom(), PAL)
console = machine.power_on()
for _ in range(60):
    machine.run_frame(console)
assert machine.picture(console).std() > 30
"""


@pytest.mark.needs_rom
@pytest.mark.skipif(sys.platform == "win32", reason="it reserves addresses as Unix does")
def test_the_games_code_stays_within_reach_of_its_jump_tables():
    subprocess.run([sys.executable, "-c", CROWDED], check=True)
