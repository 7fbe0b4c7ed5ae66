"""Compiled code: kernels, their cache, threads, and the compiled layers."""
