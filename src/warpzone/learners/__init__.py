"""Learners for any Gymnasium environment. They know no game."""
