"""The ways in which one of transformers' image processors can depart from the shared steps, for `families`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from pixprep._inputs.sizes import Sides
from pixprep._plans.presets import Padding, Patches, Resampler
from pixprep.presets import sizes
from pixprep.presets.settings import Settings, before_crop, flag, positive, side


class Sizing(NamedTuple):
    rule: Callable[[Sides], Sides]
    crop: Sides | None = None


def size_in(settings: Settings, name: str, square: bool = True) -> dict[str, int]:
    """As a dict, from any spelling. A lone number is a square, or else the shortest edge."""
    size: Any = settings.get(name)
    if isinstance(size, (list, tuple)) and len(size) == 2:
        size = {"height": size[0], "width": size[1]}
    elif not hasattr(size, "items"):
        edge = side(size, name)
        size = {"height": edge, "width": edge} if square else {"shortest_edge": edge}
    return {key: side(value, f"{key} in {name}") for key, value in size.items() if value is not None}


def sides_in(settings: Settings, name: str) -> Sides:
    height, width = _only(size_in(settings, name), name, "height", "width")
    return height, width


def _only(size: dict[str, int], name: str, *keys: str) -> list[int]:
    if set(size) != set(keys):
        raise ValueError(f"{name} must have {' and '.join(keys)} for this processor, and no more; got {size}")
    return [size[key] for key in keys]


def any_resize(size: dict[str, int], settings: Settings) -> Sizing:
    match size:
        case {"height": height, "width": width, **rest} if not rest:
            return Sizing(sizes.Fixed((height, width)))
        case {"shortest_edge": shortest, **rest} if not rest:
            return Sizing(sizes.ShortestEdge(shortest))
        case {"shortest_edge": shortest, "longest_edge": longest, **rest} if not rest:
            return Sizing(sizes.BothEdges(shortest, longest))
        case {"max_height": height, "max_width": width, **rest} if not rest:
            return Sizing(sizes.Within((height, width)))
    raise ValueError(
        f"size must have height and width, shortest_edge with or without longest_edge, or max_height and max_width; "
        f"got {size}"
    )


def convnext_resize(size: dict[str, int], settings: Settings) -> Sizing:
    (edge,) = _only(size, "size", "shortest_edge")
    if edge >= 384:
        return Sizing(sizes.Fixed((edge, edge)))
    return Sizing(sizes.ShortestEdge(before_crop(edge, positive(settings["crop_pct"], "crop_pct"))), (edge, edge))


def sam_resize(size: dict[str, int], settings: Settings) -> Sizing:
    return Sizing(sizes.LongestEdge(*_only(size, "size", "longest_edge")))


def qwen_resize(size: dict[str, int], settings: Settings) -> Sizing:
    fewest, most = _only(size, "size", "shortest_edge", "longest_edge")
    patches = patch_rows(settings)
    return Sizing(sizes.PixelCount(fewest, most, patches.side * patches.merge))


def dpt_resize(size: dict[str, int], settings: Settings) -> Sizing:
    height, width = _only(size, "size", "height", "width")
    block = side(settings["ensure_multiple_of"], "ensure_multiple_of")
    return Sizing(sizes.NearestScale((height, width), block, flag(settings, "keep_aspect_ratio")))


def _padding(settings: Settings) -> Padding | None:
    if not flag(settings, "do_pad"):
        return None
    return Padding(None if settings.get("pad_size") is None else sides_in(settings, "pad_size"))


def patch_rows(settings: Settings) -> Patches:
    return Patches(*(side(settings[name], name) for name in ("patch_size", "merge_size", "temporal_patch_size")))


# Each of these takes a config or the overrides, and what was set before it, and gives it in today's spelling.


def _as_spelled(given: Settings, before: Settings) -> Settings:
    return given


def clip_spelling(given: Settings, before: Settings) -> Settings:
    if not flag(given, "use_square_size"):
        return given
    size = size_in({**before, **given}, "size", False)
    return {**given, "size": [size["shortest_edge"]] * 2 if "shortest_edge" in size else size}


def owl_spelling(given: Settings, before: Settings) -> Settings:
    return {**given, "do_rescale": given["rescale"]} if "rescale" in given else given


def detr_spelling(given: Settings, before: Settings) -> Settings:
    size = given.get("size")
    if not isinstance(size, (dict, list, tuple)) and (size is not None or given.get("max_size") is not None):
        earlier = size_in(before, "size")
        shortest = earlier.get("shortest_edge") if size is None else size
        size = {"shortest_edge": shortest, "longest_edge": given.get("max_size", earlier.get("longest_edge"))}
    padding = {"do_pad": given["pad_and_return_pixel_mask"]} if "pad_and_return_pixel_mask" in given else {}
    return {**padding, **given, "size": before["size"] if size is None else size}


def qwen_spelling(given: Settings, before: Settings) -> Settings:
    """Its two "edges" are counts of pixels."""
    size = size_in(before if given.get("size") is None else given, "size", False)
    for old, new in ("min_pixels", "shortest_edge"), ("max_pixels", "longest_edge"):
        inner = size.pop(old, None)
        if (count := inner if given.get(old) is None else given[old]) is not None:
            size[new] = side(count, old)
    return {**given, "size": size}


@dataclass(frozen=True)
class Family:
    name: str
    defaults: Settings
    also: tuple[str, ...] = ()  # more settings: old spellings, and those that bear on labels only
    lacks: tuple[str, ...] = ()  # shared steps that the processor has not got
    unfollowed: tuple[str, ...] = ()  # steps of its own, which pixprep has not got
    resize: Callable[[dict[str, int], Settings], Sizing] = any_resize
    respelled: Callable[[Settings, Settings], Settings] = _as_spelled
    packing: Callable[[Settings], Padding | Patches | None] = _padding
    keys: tuple[str, ...] = ()
    has_pil: bool = True  # whether it has a Pillow-based processor, beside the one on torchvision
    on_torchvision: Resampler = "torch-uint8"  # "torch-float32" where it rescales before it resizes
