"""Puts our kernels under the preprocessing that a program already has."""

import sys
from typing import Any

from pixprep._inputs.arguments import type_name


def accelerate(thing: Any) -> Any:
    """Gives the same answers as a torchvision or timm pipeline or a transformers processor, sooner.

    >>> from torchvision import transforms as T
    >>> recipe = T.Compose([T.RandomResizedCrop(224), T.TrivialAugmentWide(), T.ToTensor()])
    >>> pixprep.accelerate(recipe)("cat.jpg").shape
    torch.Size([3, 224, 224])

    From a `Compose` or a transform (v1 or v2), from what timm's `create_transform` returns, or from an object that
    holds `Compose`s for several views, it makes a picklable callable. That takes what the original takes, and files
    too, which it reads as `Image.open(file).convert("RGB")` would. From an `ImageFolder` it makes a dataset of the same
    samples. The libraries still draw the parameters, so one seed gives the original's results.

    From one of transformers' image processors, or a processor that holds one, it makes an instance of the same class,
    which takes encoded bytes too. `thing` is always left as it was.
    """
    if _is_transformers(thing):
        from pixprep import _processors

        return _processors.accelerate(thing)
    if "torchvision" in sys.modules:
        from pixprep._recipes import entry

        if (faster := entry.accelerate(thing)) is not None:
            return faster
    raise TypeError(
        "accelerate takes a torchvision Compose, transform or ImageFolder, a timm transform, an object that holds "
        f"Composes, or a transformers image processor; got {type_name(thing)}. "
        "Put a function or a list of steps into a Compose first"
    )


def describe(fast: Any) -> str:
    """Lists each step of what `accelerate` returned, and says whether pixprep runs it, or why not.

    >>> from torchvision import transforms as T
    >>> print(pixprep.describe(pixprep.accelerate(T.Compose([T.Resize(256), T.RandomPerspective()]))))
    Compose
      Resize             pixprep
      RandomPerspective  as it is: pixprep has no kernels for it
    """
    fast = accelerate(fast)
    if _is_transformers(fast):
        from pixprep import _processors

        return _processors.describe(fast)
    from pixprep._recipes import entry

    return entry.describe(fast)


def _is_transformers(thing: object) -> bool:
    return any(kind.__module__.startswith("transformers.") for kind in type(thing).__mro__)
