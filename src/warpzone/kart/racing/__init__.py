"""Races of several karts, with contact and items. docs/races.md is their manual."""
