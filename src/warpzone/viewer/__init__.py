"""Games as people see and play them: the window, pacing and video."""
