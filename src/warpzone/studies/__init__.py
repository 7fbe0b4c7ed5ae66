"""Variants times seeds, in local processes or on Ray."""
