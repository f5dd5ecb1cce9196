"""A view of an image in Pillow's own memory, which it lends through Arrow's C data interface."""

import ctypes
from typing import Any

import numpy as np
import PIL
from numpy.typing import NDArray
from PIL import Image

# Earlier releases have no such interface, or leak through it.
_LENDS = int(PIL.__version__.partition(".")[0]) >= 12


class _ArrowArray(ctypes.Structure):
    """Its first fields. An RGB image is a list of four bytes for each pixel, and its one child holds the bytes."""

    _fields_ = (
        *((name, ctypes.c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
        ("buffers", ctypes.POINTER(ctypes.c_void_p)),
        ("children", ctypes.POINTER(ctypes.c_void_p)),
    )


_address_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Loan:
    """The pixels live as long as the capsule does, and an array keeps what it was made from."""

    def __init__(self, capsule: object, height: int, width: int) -> None:
        pixels = _ArrowArray.from_address(_address_in(capsule, b"arrow_array"))
        is_rgb = bool(pixels.n_children)
        address = (_ArrowArray.from_address(pixels.children[0]) if is_rgb else pixels).buffers[1]
        self.capsule = capsule
        self.__array_interface__ = {
            "version": 3,
            "typestr": "|u1",
            "data": (address, is_rgb),
            "shape": (height, width, 3) if is_rgb else (height, width),
            "strides": (4 * width, 4, 1) if is_rgb else None,
        }


def view_of(image: Any) -> NDArray[np.uint8] | None:
    """None unless it is RGB (read-only), grey or indexed, and lies unpadded in one block of Pillow's own."""
    image.load()
    padded = Image.core.get_alignment() > (4 if image.mode == "RGB" else 1)  # type: ignore[attr-defined]
    if not _LENDS or image.mode not in ("RGB", "L", "P") or image.readonly or 0 in image.size or padded:
        return None
    try:
        _, capsule = image.__arrow_c_array__()
    except ValueError:  # in several blocks, as from 16 MB on
        return None
    return np.asarray(_Loan(capsule, *image.im.size[::-1]))
