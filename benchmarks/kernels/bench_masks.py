from collections.abc import Callable

from benchmarks import inputs

from .harness import Kernel, Workload


class DecodeMask(Kernel):
    kernel = "decode_mask"
    version = "1"
    param_names = ["content"]
    params = [["regions", "noise"]]

    def workload(self, decode_mask: Callable, content: str) -> Workload:
        labels = inputs.label_masks(4, content)
        masks = inputs.VOC_COLORS[labels]
        return Workload(lambda: decode_mask(masks), lambda: labels)


class EncodeMask(Kernel):
    kernel = "encode_mask"
    version = "1"

    def workload(self, encode_mask: Callable) -> Workload:
        labels = inputs.label_masks(4, "regions")
        return Workload(lambda: encode_mask(labels), lambda: inputs.VOC_COLORS[labels])


class LoadMask(Kernel):
    kernel = "load_mask"
    version = "1"

    def workload(self, load_mask: Callable) -> Workload:
        (labels,) = inputs.label_masks(1, "regions")
        data = inputs.mask_file(labels, "P")
        return Workload(lambda: load_mask(data), lambda: labels)
