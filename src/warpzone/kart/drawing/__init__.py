"""Pictures of a race, on off-screen surfaces. Nothing here opens a window."""

import os

# pygame greets standard output when imported, which would spoil `--json`.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
