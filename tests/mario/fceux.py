"""Playing a movie in FCEUX itself."""

import os
import shutil
import subprocess

import numpy as np

from tests.outside import program, rom_path
from warpzone.mario.movies.fm2 import write_movie

# FCEUX takes its CPU clock from the ROM's file name.
_ROM_NAMES = {"pal": "game (E).nes", "pal-fceux": "game.nes", "ntsc": "game.nes"}
_SCRIPT = """
emu.speedmode("maximum")
local ram, screens = io.open("ram.bin", "wb"), io.open("screens.bin", "wb")
local wanted, zeroes = {%s}, {%s}
for frame = 0, %d do
  emu.frameadvance()  -- the first call plays no frame
  if zeroes[frame] then memory.writebyte(zeroes[frame], 0) end
  ram:write(memory.readbyterange(0, 2048))
  if wanted[frame] then screens:write(gui.gdscreenshot(true):sub(12)) end
end
ram:close() screens:close() os.exit()
"""


def play_in_fceux(folder, movie, timing, screens_after=(), zeroes=()):
    """RAM at power-on and after each frame, and the screen after each of some frames, in order.

    `zeroes` has pairs of a frame and an address that is set to 0 after it.
    """
    rom = shutil.copy(rom_path(), folder / _ROM_NAMES[timing])
    write_movie(folder / "movie.fm2", movie)
    wanted = ", ".join(f"[{frame}] = true" for frame in screens_after)
    writes = ", ".join(f"[{frame}] = {address}" for frame, address in zeroes)
    (folder / "script.lua").write_text(_SCRIPT % (wanted, writes, len(movie.buttons)))
    command = [
        *(program("xvfb-run"), "-a", program("fceux"), "--sound", "0"),
        *("--pal", str(int(movie.pal)), "--playmov", folder / "movie.fm2"),
        *("--loadlua", folder / "script.lua", rom),
    ]
    environment = os.environ | {"HOME": str(folder), "SDL_AUDIODRIVER": "dummy"}
    # FCEUX often crashes as it exits, so its files are judged and not its status.
    subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=300)
    ram = np.fromfile(folder / "ram.bin", np.uint8).reshape(-1, 0x800)
    screens = np.fromfile(folder / "screens.bin", np.uint8).reshape(-1, 240, 256, 4)
    return ram, screens[..., 1:]
