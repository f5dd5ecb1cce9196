"""Classify image files: python examples/classify.py cat.jpg [dog.png ...] [--model timm/resnet18.a1_in1k]

The model is one of timm's, from the Hugging Face Hub or in a folder, and its own config says how to prepare the
images. This needs `pip install timm`.
"""

import argparse
from pathlib import Path

import pixprep


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("images", nargs="+")
    parser.add_argument("--model", default="timm/resnet18.a1_in1k", help="default: %(default)s")
    options = parser.parse_args()
    try:
        import huggingface_hub
    except ImportError:
        parser.error("this example needs timm: pip install timm")

    folder = Path(options.model)
    try:
        if not folder.is_dir():
            for name in "config.json", "model.safetensors":
                folder = Path(huggingface_hub.hf_hub_download(options.model, name)).parent
        prepare = pixprep.from_config(folder)
        batch = prepare.batch(options.images)["pixel_values"]
    except (OSError, ValueError) as error:
        parser.error(str(error))

    import timm
    import torch

    model = timm.create_model(f"local-dir:{folder}", pretrained=True).eval()
    with torch.inference_mode():
        scores, classes = model(torch.from_numpy(batch)).softmax(1).max(1)
    subset = timm.data.infer_imagenet_subset(model)
    describe = timm.data.ImageNetInfo(subset).index_to_description if subset else "class {}".format
    for path, score, index in zip(options.images, scores.tolist(), classes.tolist(), strict=True):
        print(f"{path}: {describe(index)} ({score:.0%})")


if __name__ == "__main__":
    main()
