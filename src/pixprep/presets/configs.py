"""Finds and reads a model's config."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pixprep._inputs.arguments import type_name
from pixprep.presets.timm import is_timm

_LARGEST = 2**25  # bytes. A config with 21,000 labels is a tenth of this
_PROCESSOR, _IMAGE_PROCESSOR, _MODEL = "processor_config.json", "preprocessor_config.json", "config.json"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(?<!\.json)")


class Config(NamedTuple):
    settings: dict[str, Any]
    file: Path | None = None

    def model_type(self) -> object:
        """From the config.json beside it, for settings that do not name their processor."""
        named = self.settings.get("image_processor_type") or self.settings.get("feature_extractor_type")
        if named or not self.file or not self.file.with_name(_MODEL).is_file():
            return None
        return _read(self.file.with_name(_MODEL)).get("model_type")


def config_from(config: object) -> Config:
    if isinstance(config, Mapping):
        return Config(_image_settings(dict(config)))
    if isinstance(config, (str, os.PathLike)):
        return _from_path(config)
    return _from_processor(getattr(config, "image_processor", config))


def _from_processor(processor: Any) -> Config:
    if not hasattr(processor, "to_dict") or "image_processor_type" not in (settings := processor.to_dict()):
        advice = "; pass its pretrained_cfg" if hasattr(processor, "pretrained_cfg") else ""
        raise TypeError(
            f"config must be a dict, a JSON file, a model's folder, its name on the Hugging Face Hub or an image "
            f"processor, got {type_name(processor)}{advice}"
        )
    if not type(processor).__module__.startswith("transformers.models."):
        raise ValueError(f"{type_name(processor)} has code of its own, which only pixprep.accelerate can follow")
    return Config(settings | {"backend": getattr(processor, "backend", None)})


def _downloaded(name: str) -> Path:
    """The folder of the Hub's cache that holds this model's configs."""
    missing = f"there is no file or folder {name!r}"
    try:
        import huggingface_hub
    except ImportError:
        raise FileNotFoundError(
            f"{missing}. If it is a model on the Hugging Face Hub, install huggingface_hub"
        ) from None
    try:
        return Path(huggingface_hub.snapshot_download(name, allow_patterns=[_PROCESSOR, _IMAGE_PROCESSOR, _MODEL]))
    except (OSError, ValueError) as error:
        raise FileNotFoundError(f"{missing}, and the Hugging Face Hub gave no such model: {error}") from error


def _from_path(config: str | os.PathLike[str]) -> Config:
    path = Path(os.fsdecode(config)).expanduser()
    if not path.exists():
        if not isinstance(config, str) or not _HUB_NAME.fullmatch(config):
            raise FileNotFoundError(f"there is no file or folder {str(path)!r}")
        path = _downloaded(config)
    if not path.is_dir():
        settings = _image_settings(_read(path))
        if "model_type" in settings and not is_timm(settings):
            raise ValueError(f"{str(path)!r} describes a model, not its input; pass its folder or {_IMAGE_PROCESSOR}")
        return Config(settings, path)
    # In the order in which transformers looks.
    for name in _PROCESSOR, _IMAGE_PROCESSOR, _MODEL:
        if (path / name).is_file():
            settings = _read(path / name)
            if name == _IMAGE_PROCESSOR or "image_processor" in settings or is_timm(settings):
                return Config(_image_settings(settings), path / name)
    raise FileNotFoundError(f"{str(path)!r} holds no {_IMAGE_PROCESSOR}, and no {_MODEL} of timm's")


def _image_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """A processor for images and text saves them within its own."""
    inner = settings.get("image_processor")
    return inner if isinstance(inner, dict) else settings


def _read(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        data = file.read(_LARGEST + 1)
    if len(data) > _LARGEST:
        raise ValueError(f"{str(path)!r} is over {_LARGEST >> 20} MB, which no config is; pass the model's folder")
    try:
        settings = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{str(path)!r} is not valid JSON: {error}") from None
    if not isinstance(settings, dict):
        raise ValueError(f"{str(path)!r} must hold a JSON object, but holds a {type_name(settings)}")
    return settings
