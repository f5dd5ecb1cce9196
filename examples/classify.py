"""Classify image files: python examples/classify.py cat.jpg [dog.png ...] [--model resnet18]

With --model, torchvision downloads that ImageNet model and names each image. Without, this only
prepares the batch.
"""

import argparse

import pixprep


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("images", nargs="+")
    parser.add_argument("--model", help="a torchvision model that takes 224x224 images")
    parser.add_argument("--weights", help="a state_dict file for it, in place of the download")
    options = parser.parse_args()
    try:
        images = [pixprep.load_image(path) for path in options.images]
    except (OSError, ValueError) as error:
        parser.error(str(error))

    batch = pixprep.resize_to_tensor(images, 256, crop=224, mode="imagenet")
    print(f"Prepared a {batch.dtype} batch of shape {batch.shape}")
    if not options.model:
        return

    import torch
    from torchvision import models

    trained = models.get_model_weights(options.model).DEFAULT
    model = models.get_model(options.model, weights=None if options.weights else trained).eval()
    if options.weights:
        model.load_state_dict(torch.load(options.weights, weights_only=True))
    with torch.inference_mode():
        scores, classes = model(torch.from_numpy(batch)).softmax(1).max(1)
    for path, score, index in zip(options.images, scores.tolist(), classes.tolist(), strict=True):
        print(f"{path}: {trained.meta['categories'][index]} ({score:.0%})")


if __name__ == "__main__":
    main()
