"""An NES without sound, for mapper 0 cartridges. It knows nothing of any one game."""
