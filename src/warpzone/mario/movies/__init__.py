"""FCEUX movies: reading, playing, importing and exporting them."""
