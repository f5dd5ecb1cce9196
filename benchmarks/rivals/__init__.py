"""The kernels beside other libraries and the memory floor. `pixtrack peers` times them side by side."""

import sys
from pathlib import Path

# asv makes only this folder importable, and the shared modules lie one level up.
sys.path.append(str(Path(__file__).resolve().parents[2]))
