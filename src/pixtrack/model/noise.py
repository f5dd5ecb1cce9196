"""What `pixtrack calibrate` finds for a case."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Noise:
    """`unpaired` and `paired` are standard deviations of a ratio whose true value is 1. All three are fractions."""

    name: str
    params: dict[str, str]
    seconds: float
    pairs: int
    unpaired: float
    paired: float
    detectable: float
