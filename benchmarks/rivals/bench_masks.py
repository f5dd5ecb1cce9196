import functools
import io
import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import pixprep
from benchmarks import inputs

from .contest import Call, Contest, filler, library, only_if


@functools.cache
def label_masks(content: str) -> NDArray:
    """32 masks. "voc" takes real ones, padded to 512x512, from the dataset folder that PIXPREP_VOC names."""
    if content != "voc":
        return inputs.label_masks(32, content)
    only_if("PIXPREP_VOC" in os.environ)
    root = Path(os.environ["PIXPREP_VOC"])
    paths = sorted(root.glob("**/SegmentationClass/*.png")) or sorted(root.glob("*.png"))
    if not paths:
        raise ValueError(f"PIXPREP_VOC names {root}, which has no PNG masks in it or in a SegmentationClass folder")
    return np.stack([Image.open(paths[i % len(paths)]).crop((0, 0, 512, 512)) for i in range(32)])


def lookup_table() -> NDArray:
    table = np.zeros(2**24, np.uint8)
    table[inputs.VOC_COLORS[inputs.VOC_LABELS] @ [65536, 256, 1]] = inputs.VOC_LABELS
    return table


class DecodeMask(Contest):
    """32 RGB masks of 512x512 to VOC labels. Only pixprep also checks for unknown colours."""

    param_names = ["content", "contender"]
    params = [["regions", "noise", "voc"], ["pixprep", "numpy", "torch", "tensorflow_xla", "floor"]]

    def prepare(self, content: str) -> None:
        self.labels = label_masks(content)
        self.masks = inputs.VOC_COLORS[self.labels]

    def exact(self) -> NDArray:
        return self.labels

    def by_pixprep(self) -> Call:
        return lambda: pixprep.decode_mask(self.masks)

    def by_numpy(self) -> Call:
        table = lookup_table()

        def call() -> NDArray:
            index = self.masks[..., 0].astype(np.int32)
            for channel in 1, 2:
                index <<= 8
                index |= self.masks[..., channel]
            return table.take(index)

        return call

    def by_torch(self) -> Call:
        torch = library("torch")
        table, (red, green, blue) = torch.from_numpy(lookup_table()), torch.from_numpy(self.masks).unbind(-1)
        return lambda: table.index_select(0, red.int().mul_(256).add_(green).mul_(256).add_(blue).view(-1)).view(
            red.shape
        )

    def by_tensorflow_xla(self) -> Call:
        tf = library("tensorflow")
        table, masks = tf.constant(lookup_table()), tf.constant(self.masks)

        @tf.function(jit_compile=True)
        def decode(table: object, masks: object) -> object:
            wide = tf.cast(masks, tf.int32)
            return tf.gather(table, wide[..., 0] * 65536 + wide[..., 1] * 256 + wide[..., 2])

        return lambda: np.asarray(memoryview(decode(table, masks)))

    def by_floor(self) -> Call:
        return self.masks.max


class EncodeMask(Contest):
    """32 masks of 512x512 labels to RGB."""

    param_names = ["content", "contender"]
    params = [["regions", "noise"], ["pixprep", "numpy", "opencv", "floor"]]

    def prepare(self, content: str) -> None:
        self.labels = label_masks(content)

    def exact(self) -> NDArray:
        return inputs.VOC_COLORS[self.labels]

    def by_pixprep(self) -> Call:
        return lambda: pixprep.encode_mask(self.labels)

    def by_numpy(self) -> Call:
        return lambda: inputs.VOC_COLORS.take(self.labels, axis=0)

    def by_opencv(self) -> Call:
        cv2, rows = library("cv2"), self.labels.reshape(-1, 512)
        return lambda: cv2.applyColorMap(rows, inputs.VOC_COLORS[:, None]).reshape(*self.labels.shape, 3)

    def by_floor(self) -> Call:
        return filler((*self.labels.shape, 3), "uint8")


class LoadMask(Contest):
    """A 512x512 PNG to labels, from a palette or from RGB."""

    param_names = ["mode", "contender"]
    params = [["P", "RGB"], ["pixprep", "pillow"]]

    def prepare(self, mode: str) -> None:
        self.mode, self.data = mode, inputs.mask_file(self.exact(), mode)

    def exact(self) -> NDArray:
        return label_masks("regions")[0]

    def by_pixprep(self) -> Call:
        return lambda: pixprep.load_mask(self.data)

    def by_pillow(self) -> Call:
        table, weights = lookup_table(), np.array([65536, 256, 1], np.int32)

        def call() -> NDArray:
            pixels = np.array(Image.open(io.BytesIO(self.data)))
            return pixels if self.mode == "P" else table.take(pixels @ weights)

        return call
