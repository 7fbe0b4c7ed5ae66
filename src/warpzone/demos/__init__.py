"""Recorded episodes of any Gymnasium environment. Nothing here imports torch or a game."""
