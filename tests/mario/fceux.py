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
local wanted, writes = %s, %s
for frame = 0, %d do
  emu.frameadvance()  -- the first call plays no frame
  for address, value in pairs(writes[frame] or {}) do memory.writebyte(address, value) end
  ram:write(memory.readbyterange(0, 2048))
  if wanted[frame] then screens:write(gui.gdscreenshot(true):sub(12)) end
end
ram:close() screens:close() os.exit()
"""


def _lua(value):
    if not isinstance(value, dict):
        return str(value)
    return "{" + ", ".join(f"[{key}] = {_lua(inner)}" for key, inner in value.items()) + "}"


def play_in_fceux(folder, movie, timing, screens_after=(), writes=None, rom=None):
    """RAM at power-on and after each frame, and the screen after each of some frames, in order.

    `writes` has, by frame, the values that are written to RAM after it, by address.
    """
    rom = shutil.copy(rom or rom_path(), folder / _ROM_NAMES[timing])
    write_movie(folder / "movie.fm2", movie)
    tables = _lua(dict.fromkeys(screens_after, 1)), _lua(writes or {})
    (folder / "script.lua").write_text(_SCRIPT % (*tables, len(movie.buttons)))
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
