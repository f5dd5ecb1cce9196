"""What runs in place of some functions of torchvision, timm and Pillow, within our copies of their code.

`SUBSTITUTES` maps a function's full name to what makes its substitute from a copy of it. A function that has gone, or
whose parameters are no longer the ones known here, is left as it is.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from PIL import Image

from pixprep._recipes import generators, images, tensors
from pixprep._recipes.images import StandIn
from pixprep._recipes.lazy import LazyImage, fill_levels
from pixprep._recipes.rebinding import Rebinder, original_of
from pixprep._recipes.tensors import Floats, Pending

Function: TypeAlias = Callable[..., Any]

_V1, _PIL, _V2 = (f"torchvision.transforms.{name}" for name in ("functional", "_functional_pil", "v2"))
_READS_NO_PIXELS = ("get_size", "get_dimensions", "get_num_channels")
# On a real tensor, these take torchvision less time than it takes to make a stand-in.
_CHEAP_ON_TENSORS = ("crop", "center_crop", "vertical_flip", "pad", "invert", "posterize", "solarize", "autocontrast")
_FEWEST_PIXELS = 64 * 64  # for which most steps gain more than a stand-in costs
_NEAREST = (0, "nearest", "nearest-exact")


def _takes_the_same(ours: Function, theirs: Function) -> bool:
    """Whether their parameters after the image have the same names."""
    return list(inspect.signature(ours).parameters)[1:] == list(inspect.signature(theirs).parameters)[1:]


def _tried_first(ours: Function) -> Callable[[Function], Function]:
    """For a function that gives None where the library's has to run."""

    def substitute_for(theirs: Function) -> Function:
        is_known = _takes_the_same(ours, theirs)

        def either(image: Any, *args: Any, **kwargs: Any) -> Any:
            result = ours(image, *args, **kwargs) if is_known else None
            return theirs(tensors.made_real(image), *args, **kwargs) if result is None else result

        return either

    return substitute_for


def _on_images(ours: Callable[..., LazyImage | None]) -> Callable[[Function], Function]:
    """The same, for one that works on the pixels of a grey or RGB PIL image."""

    @functools.wraps(ours)
    def on_image(image: Any, *args: Any, **kwargs: Any) -> StandIn | None:
        image = images.adopted(image)
        lazy = ours(image.lazy, *args, **kwargs) if type(image) is StandIn else None
        return None if lazy is None else image.showing(lazy)

    return _tried_first(on_image)


def _adopting(theirs: Function) -> Function:
    """For a function that only calls the image's methods. It is given a stand-in where there is enough to gain."""
    names = list(inspect.signature(theirs).parameters)[1:]

    def on_stand_in(image: Any, *args: Any, **kwargs: Any) -> Any:
        if type(image) is not StandIn and isinstance(image, Image.Image):
            given = dict(zip(names, args, strict=False), **kwargs)
            size, filter_ = given.get("size"), given.get("interpolation")
            made = size[0] * size[-1] if isinstance(size, (list, tuple)) else 0
            if (
                max(made, image.width * image.height) >= _FEWEST_PIXELS
                and getattr(filter_, "value", filter_) not in _NEAREST
            ):
                image = images.adopted(image)
        return theirs(image, *args, **kwargs)

    return on_stand_in


def _is_small_and_real(image: Any) -> bool:
    return type(image) is not StandIn and isinstance(image, Image.Image) and image.width * image.height < _FEWEST_PIXELS


def _enhancer(name: str) -> Callable[[Function], Function]:
    class Enhancer:
        def __init__(self, image: StandIn) -> None:
            self.image = image

        def enhance(self, factor: float) -> StandIn:
            lazy, factor = self.image.lazy, float(factor)
            changed = lazy.sharpen(factor, "pillow") if name == "sharpness" else lazy.change(name, factor, "pillow")
            return self.image.showing(changed)

    def enhancer_of(image: Any) -> Enhancer | None:
        image = image if _is_small_and_real(image) else images.adopted(image)
        return Enhancer(image) if type(image) is StandIn else None

    return _tried_first(enhancer_of)


def _adjust_hue(lazy: LazyImage, hue_factor: float) -> LazyImage | None:
    return lazy.change("hue", hue_factor, "pillow") if abs(hue_factor) <= 0.5 and lazy.channels == 3 else None


def _to_grayscale(lazy: LazyImage, num_output_channels: int) -> LazyImage | None:
    """For one channel, torchvision only calls the image's own method."""
    if num_output_channels != 3:
        return None
    return lazy.change("saturation", 0, "pillow") if lazy.channels == 3 else lazy.with_channels(3)


def _gaussian_blur(lazy: LazyImage, kernel_size: Any, sigma: Any = None) -> LazyImage | None:
    return lazy.gaussian_blur(kernel_size, sigma)


def _expand(image: Any, border: Any = 0, fill: Any = 0) -> StandIn | None:
    margins = border if isinstance(border, tuple) and len(border) in (2, 4) else (border,)
    if type(image) is not StandIn or not all(type(margin) is int and margin >= 0 for margin in margins):
        return None
    (left, top, right, bottom), levels = (margins * 4)[:4], fill_levels(fill, image.lazy.channels)
    return StandIn(image.lazy.pad(left, top, right, bottom, levels), dict) if levels else None


def _as_tensor(image: Any, floats: Floats | None = None, kind: type = torch.Tensor) -> Any:
    image = images.adopted(image)
    return tensors.stand_in(Pending(image.lazy, floats), kind) if type(image) is StandIn else None


def _to_tensor(image: Any) -> Any:
    return _as_tensor(image, Floats(255)) if torch.get_default_dtype() == torch.float32 else None


def _to_image(image: Any) -> Any:
    from torchvision.tv_tensors import Image as TensorImage

    pending = tensors.pending_in(image)
    return tensors.stand_in(pending, TensorImage) if pending else _as_tensor(image, None, TensorImage)


def _convert_image_dtype(image: Any, dtype: Any = torch.float32) -> Any:
    pending = tensors.adopted(image) if type(image) is torch.Tensor and dtype == torch.float32 else None
    return pending and tensors.stand_in(Pending(pending.lazy, pending.floats or Floats(255)))


def _normalize(image: Any, mean: Any, std: Any, inplace: bool = False) -> Any:
    pending = tensors.pending_in(image) if type(image) is torch.Tensor else None
    pending = pending and tensors.normalize(pending, mean, std)
    return pending and tensors.stand_in(pending)


def _choosing_kernels(get_kernel: Function) -> Function:
    """Every step of v2 asks this function for the kernel that suits its input's class."""
    from torchvision.tv_tensors import Image as TensorImage

    @functools.lru_cache(maxsize=512)
    def for_images(functional: Function, kind: type, **options: Any) -> Function:
        kernel: Function = get_kernel(original_of(functional), kind, **options)
        if issubclass(kind, Image.Image):
            return rebinder.rebound(kernel)  # type: ignore[no-any-return]
        return kernel if functional.__name__ in _READS_NO_PIXELS else _tensor_kernel(functional, kernel)

    def choose(functional: Function, kind: Any, **options: Any) -> Any:
        if kind in (torch.Tensor, TensorImage) or Image.Image in kind.__mro__:
            return for_images(functional, kind, **options)
        return get_kernel(original_of(functional), kind, **options)

    return choose


def _tensor_kernel(functional: Function, theirs: Function) -> Function:
    name = functional.__name__
    on_any = tensors.CONVERSIONS.get(name)
    ours: Function | None = on_any or tensors.BYTE_KERNELS.get(name)
    if name in tensors.TABLE_KERNELS:
        ours = functools.partial(tensors.TABLE_KERNELS[name], original_of(functional))
    elif ours and not _takes_the_same(ours, functional):
        ours = None
    pending_of = tensors.pending_in if name in _CHEAP_ON_TENSORS else tensors.adopted

    def kernel(image: Any, *args: Any, **kwargs: Any) -> Any:
        result = None
        if ours and (pending := pending_of(image)):
            if on_any:
                result = ours(pending, *args, **kwargs)
            elif not pending.floats and pending.lazy.channels == 3 and (lazy := ours(pending.lazy, *args, **kwargs)):
                result = pending._replace(lazy=lazy)
            if result == pending:
                return image
        return tensors.stand_in(result, type(image)) if result else theirs(tensors.made_real(image), *args, **kwargs)

    return kernel


def _filling_as_for_plain_images(get_fill: Function) -> Function:
    return lambda fills, kind: get_fill(fills, Image.Image if kind is StandIn else kind)


def _with_a_list_for_the_order(draw: Function) -> Function:
    """ColorJitter compares each item of the order with four numbers, which takes microseconds on a tensor."""

    def listed(value: Any) -> Any:
        return value.tolist() if isinstance(value, torch.Tensor) else value

    def drawn(*args: Any) -> Any:
        params = draw(*args)
        return {key: listed(params[key]) for key in params} if isinstance(params, dict) else tuple(map(listed, params))

    return drawn


_LONE = object()  # the structure of a sample that is one image


def _flattening(tree_flatten: Function) -> Function:
    return lambda sample: ([sample], _LONE) if isinstance(sample, (Image.Image, torch.Tensor)) else tree_flatten(sample)


def _unflattening(tree_unflatten: Function) -> Function:
    return lambda leaves, structure: leaves[0] if structure is _LONE else tree_unflatten(leaves, structure)


SUBSTITUTES: dict[str, Callable[[Any], Any]] = {
    "random": generators.in_place_of_random,
    "numpy": generators.in_place_of_numpy,
    "PIL.ImageEnhance.Brightness": _enhancer("brightness"),
    "PIL.ImageEnhance.Contrast": _enhancer("contrast"),
    "PIL.ImageEnhance.Color": _enhancer("saturation"),
    "PIL.ImageEnhance.Sharpness": _enhancer("sharpness"),
    "PIL.ImageOps.expand": _tried_first(_expand),
    f"{_PIL}.adjust_hue": _on_images(_adjust_hue),
    f"{_PIL}.to_grayscale": _on_images(_to_grayscale),
    **{f"{_PIL}.{name}": _adopting for name in ("resize", "affine", "rotate")},
    f"{_V1}.resized_crop": _adopting,
    f"{_V1}.gaussian_blur": _on_images(_gaussian_blur),
    f"{_V2}.functional._utils._get_kernel": _choosing_kernels,
    f"{_V2}.functional._geometry._resize_image_pil": _adopting,
    f"{_V2}.functional._geometry._resized_crop_image_pil": _adopting,
    f"{_V2}.functional._misc._gaussian_blur_image_pil": _on_images(_gaussian_blur),
    f"{_V2}._utils._get_fill": _filling_as_for_plain_images,
    **{
        f"timm.data.auto_augment.{name}": _adopting
        for name in ("shear_x", "shear_y", "rotate", "sharpness", "gaussian_blur", "gaussian_blur_rand")
    },
    **{f"timm.data.auto_augment.translate_{axis}_{unit}": _adopting for axis in "xy" for unit in ("abs", "rel")},
    # These change no result. They spare time that would otherwise be a fifth of a pipeline's.
    "torchvision.utils._log_api_usage_once": lambda _: id,
    "torch.utils._pytree.tree_flatten": _flattening,
    "torch.utils._pytree.tree_unflatten": _unflattening,
    "torchvision.transforms.transforms.ColorJitter.get_params": _with_a_list_for_the_order,
    f"{_V2}._color.ColorJitter.make_params": _with_a_list_for_the_order,
    f"{_V2}._color.ColorJitter._get_params": _with_a_list_for_the_order,
    **{
        f"torchvision.transforms.autoaugment.{name}._augmentation_space": functools.lru_cache(maxsize=16)
        for name in ("AutoAugment", "RandAugment", "TrivialAugmentWide")
    },
}

# Only the steps that convert have these. Any other that makes a tensor of an image means to read it.
_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    f"{_V1}.to_tensor": _tried_first(_to_tensor),
    f"{_V1}.pil_to_tensor": _tried_first(lambda image: None if _is_small_and_real(image) else _as_tensor(image)),
    f"{_V1}.convert_image_dtype": _tried_first(_convert_image_dtype),
    f"{_V1}.normalize": _tried_first(_normalize),
    f"{_V2}.functional._type_conversion.to_image": _tried_first(_to_image),
}
_PACKAGES = (
    *("torchvision.transforms", "PIL.ImageEnhance", "PIL.ImageOps"),
    *("timm.data.transforms", "timm.data.auto_augment", "timm.data.random_erasing"),
)

rebinder, rebinder_of_conversions = Rebinder(SUBSTITUTES, _PACKAGES), Rebinder(SUBSTITUTES | _CONVERTERS, _PACKAGES)
