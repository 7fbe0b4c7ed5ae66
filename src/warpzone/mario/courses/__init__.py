"""Levels that are not in the ROM: drawn as text, generated, or from The Lost Levels."""
