"""Games as people see and play them: moving pictures, the window and the controls."""

import os

# pygame greets standard output when imported.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
