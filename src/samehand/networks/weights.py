"""The weights that a trunk starts from: ImageNet's, or a file's. Random ones only when they are asked for."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from samehand.errors import SamehandError
from samehand.networks.options import NetworkOptions

HUB_MODELS = {"vgg16": "timm/vgg16.tv_in1k", "resnet101": "timm/resnet101.tv_in1k"}
_TORCHVISION_VGG = {"classifier.0.": "pre_logits.fc1.", "classifier.3.": "pre_logits.fc2."}


def starting_weights(options: NetworkOptions) -> dict[str, Tensor] | None:
    if options.weights == "random":
        return None
    if options.weights != "imagenet":
        return _from_file(Path(options.weights))
    try:
        return _imagenet(options.architecture)
    except MemoryError:
        raise
    except Exception as error:  # Each library and each kind of failed connection has its own.
        raise SamehandError(
            f"The ImageNet weights of {options.architecture} could not be fetched ({type(error).__name__}). "
            "Connect to the internet, or name a safetensors file of them with --option weights=FILE. "
            "To train from scratch instead, give --option weights=random."
        ) from error


def load_into(trunk: nn.Module, weights: dict[str, Tensor], options: NetworkOptions) -> None:
    """Set every weight of the trunk. The source's ImageNet classifier is left over."""
    weights = dict(weights)
    if options.architecture == "vgg16":
        for theirs, ours in _TORCHVISION_VGG.items():
            weights |= {key.replace(theirs, ours): value for key, value in weights.items() if theirs in key}
    fitted = {}
    for key, own in trunk.state_dict().items():
        given = weights.get(key, own if key.endswith("num_batches_tracked") else None)
        # A dense layer may be stored as the convolution that equals it.
        if given is None or given.numel() != own.numel() or given.shape[:1] != own.shape[:1]:
            raise SamehandError(
                f"The weights from {options.weights} do not fit {options.architecture}: {key} is "
                f"{'missing' if given is None else 'of another size'}. Name the weights of that network."
            )
        fitted[key] = given.reshape(own.shape)
    trunk.load_state_dict(fitted)


def _from_file(path: Path) -> dict[str, Tensor]:
    if not path.is_file():
        raise SamehandError(
            f"There is no file of weights at {path}. Give weights=imagenet, random or a file."
        )
    try:
        return safetensors.torch.load_file(path)
    except (safetensors.SafetensorError, OSError) as error:
        raise SamehandError(
            f"{path} is not a whole safetensors file. A .pth or .pt file can run code, so it is never "
            "loaded: if you trust it, convert it with safetensors.torch.save_file."
        ) from error


def _imagenet(architecture: str) -> dict[str, Tensor]:
    if architecture in HUB_MODELS:
        from huggingface_hub import hf_hub_download

        return safetensors.torch.load_file(hf_hub_download(HUB_MODELS[architecture], "model.safetensors"))
    # PyTorch announces a download on stdout, where results go.
    with redirect_stdout(sys.stderr):
        return torch.hub.load_state_dict_from_url(
            _published_at(architecture), map_location="cpu", check_hash=True, weights_only=True
        )


def _published_at(architecture: str) -> str:
    import timm
    from torchvision import models

    if architecture == "xception":
        return str(timm.models.get_pretrained_cfg_value("legacy_xception", "url"))
    published = models.GoogLeNet_Weights if architecture == "googlenet" else models.SqueezeNet1_0_Weights
    return published.IMAGENET1K_V1.url
