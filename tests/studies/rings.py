import numpy as np


def write_ring(file, metres=60):
    ring = metres * np.exp(2j * np.pi * np.arange(40) / 40)
    file.write_text("".join(f"{z.real},{z.imag},6,6\n" for z in ring))
