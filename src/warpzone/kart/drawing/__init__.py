"""Pictures of a race, on off-screen surfaces. Nothing here opens a window."""
