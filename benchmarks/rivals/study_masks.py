"""Should TensorFlow decode a colour mask by lookup table or by argmax?

The mask is 512x512 in the VOC palette, with void outlines around its regions. Every call ends by reading the result
into NumPy, so no work is left queued. The first call, which traces and compiles, is timed apart. "Error" leaves the
void out, and "wrong labels" counts every pixel.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pixprep
from benchmarks import inputs

from .contest import Call, Study, library, only_if

VOID = 255
PLACES = np.array([1 << 16, 1 << 8, 1], np.int32)


class Decode(Study):
    param_names = ["mode", "contender"]
    params = [["eager", "graph", "xla"], ["tensorflow_table", "tensorflow_hash", "tensorflow_argmax", "pixprep"]]

    def prepare(self, mode: str) -> None:
        self.mode, self.tf = mode, library("tensorflow")
        self.labels = inputs.label_masks(1, "regions")[0]
        self.mask = self.tf.constant(inputs.VOC_COLORS[self.labels])
        self.keys = inputs.VOC_COLORS[inputs.VOC_LABELS] @ PLACES
        self.in_mode(lambda mask: mask[:1] + 1)(self.mask)  # so that no contender pays for starting the runtime

    def exact(self) -> NDArray:
        return np.ma.masked_equal(self.labels, VOID)

    def in_mode(self, decode: Callable) -> Callable:
        return decode if self.mode == "eager" else self.tf.function(decode, jit_compile=self.mode == "xla")

    def timed(self, decode: Callable) -> Call:
        function = self.in_mode(decode)

        def call() -> NDArray:
            return np.asarray(function(self.mask))

        start = time.perf_counter()
        call()
        self.first_call = time.perf_counter() - start
        return call

    def packed(self, mask: Any) -> Any:
        red, green, blue = self.tf.unstack(self.tf.cast(mask, self.tf.int32), axis=-1)
        return red * PLACES[0] + green * PLACES[1] + blue

    def by_tensorflow_table(self) -> Call:
        """Packs each colour into 24 bits, and gathers from a table of 16 MiB."""
        labels = np.full(1 << 24, VOID, np.uint8)
        labels[self.keys] = inputs.VOC_LABELS
        table = self.tf.constant(labels)
        return self.timed(lambda mask: self.tf.gather(table, self.packed(mask)))

    def by_tensorflow_hash(self) -> Call:
        """The same with a `StaticHashTable`, which XLA cannot compile."""
        only_if(self.mode != "xla")
        pairs = self.tf.lookup.KeyValueTensorInitializer(self.keys, inputs.VOC_LABELS.astype(np.int32))
        table = self.tf.lookup.StaticHashTable(pairs, VOID)
        return self.timed(lambda mask: table.lookup(self.packed(mask)))

    def by_tensorflow_argmax(self) -> Call:
        """Compares each pixel with the 21 classes' colours, and takes the argmax."""
        tf, colors = self.tf, self.tf.constant(inputs.VOC_COLORS[:21])
        return self.timed(lambda mask: tf.argmax(tf.reduce_all(mask[..., None, :] == colors, -1), -1, tf.int32))

    def by_pixprep(self) -> Call:
        """`decode_mask(mask, unknown=255)`"""
        return self.timed(lambda mask: pixprep.decode_mask(mask, unknown=VOID))

    def track_first_call(self, *params: Any) -> float:
        return self.first_call

    def track_wrong_labels(self, *params: Any) -> int:
        return int((self._call() != self.labels).sum())

    track_first_call.unit = "seconds"
    track_wrong_labels.unit = "pixels"
