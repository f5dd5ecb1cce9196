"""Find objects in image files: python examples/detect.py street.jpg [--model yolov8n.torchscript --format yolov8]

--model is a YOLO model exported to TorchScript at 640x640. Without it, a toy stands in for the
model and finds whatever is bright, so that the path from frame to boxes can be tried with no download.
"""

import argparse
from collections.abc import Callable

import numpy as np

import pixprep


def find_bright_region(batch: np.ndarray) -> np.ndarray:
    """One candidate of one class, in YOLOv5's format."""
    rows, columns = np.nonzero(batch[0].mean(axis=0) > 0.8)
    if not len(rows):
        return np.zeros((1, 0, 6), np.float32)
    low, high = np.array([columns.min(), rows.min()]), np.array([columns.max(), rows.max()]) + 1
    return np.array([[[*(low + high) / 2, *high - low, 1, 1]]], np.float32)


def load_model(path: str) -> Callable:
    import torch

    model = torch.jit.load(path, map_location="cpu").eval()

    @torch.inference_mode()
    def predict(batch: np.ndarray) -> torch.Tensor:
        output = model(torch.from_numpy(batch))
        return output[0] if isinstance(output, (tuple, list)) else output

    return predict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("images", nargs="+")
    parser.add_argument("--model")
    parser.add_argument("--format", choices=["yolov5", "yolov8"], default="yolov5", help="of the model's output")
    options = parser.parse_args()
    predict, format = (load_model(options.model), options.format) if options.model else (find_bright_region, "yolov5")

    for path in options.images:
        try:
            frame = pixprep.load_image(path)
        except (OSError, ValueError) as error:
            parser.error(str(error))
        tensor, placement = pixprep.letterbox(frame, 640)
        (found,) = pixprep.decode_detections(predict(tensor[None]), format, placement=placement)
        print(f"{path}: {len(found)} found")
        for x1, y1, x2, y2, score, label in found.tolist():
            print(f"  class {label:.0f} ({score:.0%}) from ({x1:.0f}, {y1:.0f}) to ({x2:.0f}, {y2:.0f})")


if __name__ == "__main__":
    main()
