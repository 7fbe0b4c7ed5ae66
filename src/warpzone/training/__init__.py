"""Presets, a run's configuration, stages, the loop and validation."""
