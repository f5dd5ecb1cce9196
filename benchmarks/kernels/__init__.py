"""The kernels, timed at every commit. Keep this suite small: exhaustive grids belong with the rivals."""

import sys
from pathlib import Path

# asv makes only this folder importable, and the shared modules lie one level up.
sys.path.append(str(Path(__file__).resolve().parents[2]))
