"""What `accelerate` and `describe` make of a transform or a dataset."""

import copy
from typing import Any

import torch
import torchvision
from PIL import Image
from torchvision.datasets import folder

from pixprep._recipes.images import StandIn
from pixprep._recipes.steps import Pipeline, Views


def accelerate(thing: Any) -> Any:
    """None for what is neither a transform, a holder of pipelines nor an ImageFolder."""
    if isinstance(thing, Pipeline):
        return thing
    if isinstance(thing, folder.DatasetFolder):
        return _dataset(thing)
    if not callable(thing) or isinstance(thing, type):
        return None
    pipeline, modules = Pipeline(thing), [kind.__module__ for kind in type(thing).__mro__]
    is_transform = any(module.startswith(("torchvision.transforms", "timm.data")) for module in modules)
    return pipeline if is_transform or type(thing) is torch.nn.Sequential or isinstance(pipeline.step, Views) else None


def _dataset(original: Any) -> Any:
    dataset = copy.copy(original)
    if dataset.transform is not None and not isinstance(dataset.transform, Pipeline):
        dataset.transform = Pipeline(dataset.transform)
    by_default = dataset.loader is folder.default_loader and torchvision.get_image_backend() == "PIL"
    if by_default or dataset.loader is folder.pil_loader:
        dataset.loader = decoded if dataset.transform is None else undecoded
    return dataset


def decoded(path: str) -> Image.Image:
    return StandIn.for_file(path).become_real()


def undecoded(path: str) -> Image.Image:
    """A PIL image all the same, so that a subclass of the dataset, or a transform that is set later, can use it."""
    return StandIn.for_file(path)


def describe(thing: Any) -> str:
    """For what `accelerate` returned."""
    if isinstance(thing, Pipeline):
        rows = list(thing.step.lines("images", 0))
    else:
        is_ours = thing.loader in (decoded, undecoded)
        rows = [(type(thing).__name__, ""), ("  loader", "pixprep" if is_ours else "as it is: it is not the default")]
        rows += thing.transform.step.lines("images", 1) if thing.transform else ()
    width = max(len(name) for name, _ in rows)
    return "\n".join(f"{name:{width}}  {verdict}".rstrip() for name, verdict in rows)
