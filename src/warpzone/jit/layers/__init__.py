"""A network's layers as compiled code, for the CPU."""
