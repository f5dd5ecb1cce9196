"""How far uint8 `resize` is from Pillow, OpenCV and float64: python -m benchmarks.resize_accuracy PHOTO..."""

import argparse
from collections.abc import Iterator

import cv2
import numpy as np
import PIL
from numpy.typing import NDArray
from PIL import Image

import pixprep

SCALES = 0.13, 0.45, 0.8, 1.7
OPENCV = {
    "box": cv2.INTER_AREA,
    "bilinear": cv2.INTER_LINEAR,
    "bicubic": cv2.INTER_CUBIC,
    "lanczos": cv2.INTER_LANCZOS4,
}


def differences(photo: NDArray, name: str, antialias: bool) -> Iterator[NDArray]:
    """For each scale, a row of distances from the other library and a row from float64."""
    for scale in SCALES:
        size = tuple(max(round(side * scale), 1) for side in photo.shape[:2])
        ours = pixprep.resize(photo, size, name, antialias=antialias).astype(np.float64)
        exact = pixprep.resize(photo.astype(np.float64), size, name, antialias=antialias).clip(0, 255)
        if antialias:
            theirs = np.asarray(Image.fromarray(photo).resize(size[::-1], Image.Resampling[name.upper()]))
        else:
            theirs = cv2.resize(photo, size[::-1], interpolation=OPENCV[name])
        yield np.abs([ours - theirs, ours - exact]).reshape(2, -1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="+")
    photos = [pixprep.load_image(path) for path in parser.parse_args().photos]
    print("| Filter | Against | Largest difference | Values over 1 level off | Largest error against float64 |")
    print("|---|---|--:|--:|--:|")
    for antialias, library in (True, f"Pillow {PIL.__version__}"), (False, f"OpenCV {cv2.__version__}"):
        for name in OPENCV:
            theirs, exact = np.hstack([row for photo in photos for row in differences(photo, name, antialias)])
            print(f"| {name} | {library} | {theirs.max():.0f} | {(theirs > 1).mean():.3%} | {exact.max():.2f} |")


if __name__ == "__main__":
    main()
