"""How fast is torch's grid_sample in each of its 12 cases?

This is the table that a change to torch's sampler is judged by: two dtypes, two memory orders and three modes.
`pixtrack gate --base-python A --head-python B` runs the same benchmark under two builds of torch.
"""

from . import bench_sampling
from .contest import Study


class TwelveCases(bench_sampling.GridSample, Study):
    """Eight 3x345x456 images, turned by 45 degrees, with the grid built beforehand."""

    params = [*bench_sampling.GridSample.params[:-1], ["torch", "pixprep"]]
