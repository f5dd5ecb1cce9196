"""Feed a training loop from a folder of photos, with a subfolder for each class.

python examples/train.py imagenet/train                        # by iter_batches: threads, and no framework
python examples/train.py imagenet/train --loader torch         # by a DataLoader, with the same transform
python examples/train.py imagenet/train --picture samples.jpg  # see what the model would
"""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import pixprep
from pixprep.transforms import Augment

SUFFIXES = {".jpg", ".jpeg", ".png", ".webp"}
AUGMENT = Augment(224, degrees=15, brightness=0.4, contrast=0.4, saturation=0.4, hue=0.05, mode="imagenet", seed=0)


def by_threads(files: list[Path], labels: np.ndarray, batch_size: int, epoch: int) -> Iterator[tuple[Any, Any]]:
    order = np.random.default_rng(epoch).permutation(len(files))
    shuffled = [files[index] for index in order]
    for indices, batch in pixprep.iter_batches(shuffled, batch_size, AUGMENT, on_error=report):
        yield batch, labels[order[indices]]


def report(index: int, error: Exception) -> None:
    print(f"skipped: {error}", file=sys.stderr)


class Photos:
    """The transform gets the path, not a decoded image, so that it decodes only its crop."""

    def __init__(self, files: list[Path], labels: np.ndarray) -> None:
        self.files, self.labels = files, labels

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        return AUGMENT(self.files[index]), self.labels[index]


def by_processes(files: list[Path], labels: np.ndarray, batch_size: int, epoch: int) -> Iterator[tuple[Any, Any]]:
    from torch.utils.data import DataLoader

    return iter(DataLoader(Photos(files, labels), batch_size, shuffle=True, num_workers=2))


def save_picture(files: list[Path], stream: Any) -> None:
    """Six draws of each file, in a row."""
    rows = [np.concatenate([AUGMENT(file) for _ in range(6)], axis=2) for file in files]
    image = pixprep.denormalize(np.concatenate(rows, axis=1), "imagenet", layout="chw", out_layout="hwc")
    Image.fromarray(image).save(stream, "JPEG")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--loader", choices=["threads", "torch"], default="threads")
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--picture", type=argparse.FileType("xb"), help="a new JPEG file for a few samples")
    args = parser.parse_args()

    files = sorted(file for file in args.folder.rglob("*") if file.suffix.lower() in SUFFIXES)
    if not files:
        parser.error(f"there are no {', '.join(sorted(SUFFIXES))} files in {args.folder}")
    classes, labels = np.unique([file.parent.name for file in files], return_inverse=True)
    if args.picture:
        save_picture(files[:2], args.picture)
    batches = by_threads if args.loader == "threads" else by_processes
    for epoch in range(args.epochs):
        AUGMENT.set_epoch(epoch)  # so that a resumed run draws what this one would have
        start, seen = time.perf_counter(), 0
        for images, targets in batches(files, labels, args.batch_size, epoch):
            assert len(images) == len(targets)  # the training step goes here
            seen += len(images)
        rate = seen / (time.perf_counter() - start)
        print(f"epoch {epoch}: {seen} photos of {len(classes)} classes, {rate:.0f} a second")


if __name__ == "__main__":
    main()
