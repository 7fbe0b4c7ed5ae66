"""Races of several karts, with contact and items. docs/races.md is their manual."""

import warnings

# A racer's record extends the time trial's, so that both share one physics. Numba remarks on that.
warnings.filterwarnings("ignore", "(?s)Record.* has been considered a subtype")
