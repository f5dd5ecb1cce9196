"""Video frames in YUV 4:2:0: how their planes lie, and how their values become RGB."""

from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from pixprep._inputs.arguments import one_of
from pixprep._plans.caching import cached
from pixprep._plans.options import PixelFormat

FRACTION_BITS = 5  # of a level, in each term of the sum

# Red's and blue's shares of luma, and whether the values span 0..255 rather than 16..235 and 16..240.
_COLOR_SPACES = {
    "bt601": (0.299, 0.114, False),
    "bt709": (0.2126, 0.0722, False),
    "bt601-full": (0.299, 0.114, True),
    "bt709-full": (0.2126, 0.0722, True),
}


@dataclass(frozen=True, eq=False)
class FrameFormat:
    """The gains have 13 bits of fraction. Each pixel takes the chroma of its 2x2 block, as in OpenCV."""

    interleaved: bool  # U and V alternate in one plane. Otherwise U's plane comes before V's
    black: int  # luma below it counts as it
    luma: int
    red_from_v: int
    green_from_u: int  # green's two are subtracted
    green_from_v: int
    blue_from_u: int

    def picture_height(self, rows: int, width: int, dtype: np.dtype[Any]) -> int:
        if dtype != np.uint8:
            raise TypeError(f"a frame with a pixel_format must be uint8, got {dtype.name}")
        if rows % 3 or width % 2 or not rows * width:
            raise ValueError(
                f"a frame with a pixel_format must be (H * 3 / 2, W), with H and W even; got {rows} rows of {width}"
            )
        return rows * 2 // 3

    def planes(self, frames: Any, reshape: Any) -> tuple[Any, Any, Any]:
        """Y, U and V of (N, 1, rows, W) arrays or tensors."""
        height, width = frames.shape[2] * 2 // 3, frames.shape[3]
        luma, chroma = frames[:, :, :height], frames[:, :, height:]
        if self.interleaved:
            return luma, chroma[..., ::2], chroma[..., 1::2]
        both = reshape(chroma, (-1, 2, height // 2, width // 2))
        return luma, both[:, :1], both[:, 1:]

    def rgb(self, luma: Any, u: Any, v: Any) -> list[Any]:
        """From int32 arrays or tensors of one shape, with luma at `black` or above. It is not yet held to 0..255."""

        def term(gain: int, chroma: Any) -> Any:
            return gain * chroma // 256 - gain // 2

        grey, one = self.luma * (luma - self.black) // 256 + 2 ** (FRACTION_BITS - 1), 2**FRACTION_BITS
        green = grey - term(self.green_from_u, u) - term(self.green_from_v, v)
        return [(grey + term(self.red_from_v, v)) // one, green // one, (grey + term(self.blue_from_u, u)) // one]


@cached
def frame_format_of(pixel_format: str | None, color_space: str, bgr: bool, layout: str | None) -> FrameFormat | None:
    red, blue, full = _COLOR_SPACES[one_of(color_space, "color_space", _COLOR_SPACES)]
    if pixel_format is None:
        if color_space != "bt601":
            raise ValueError(f"color_space={color_space!r} describes a YUV frame; pass its pixel_format too")
        return None
    interleaved = one_of(pixel_format, "pixel_format", get_args(PixelFormat)) == "nv12"
    if bgr or layout not in (None, "hw"):
        raise ValueError(f"pixel_format={pixel_format!r} says how the frame lies, so leave out bgr= and layout=")
    luma, chroma = (1, 1) if full else (255 / 219, 255 / 224)
    from_v, from_u, green = 2 * (1 - red) * chroma, 2 * (1 - blue) * chroma, 1 - red - blue
    gains = luma, from_v, from_u * blue / green, from_v * red / green, from_u
    return FrameFormat(interleaved, 0 if full else 16, *(round(gain * 2 ** (FRACTION_BITS + 8)) for gain in gains))
