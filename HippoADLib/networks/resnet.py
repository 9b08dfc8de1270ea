"""The 3D ResNet that reads a mask, a texture or an ROI."""

import math
from typing import Any

from torch import Tensor, nn

from HippoADLib.networks.architecture import Architecture
from HippoADLib.networks.band import cut_out
from HippoADLib.networks.base import Inputs, Network
from HippoADLib.networks.fast_paths import MIN_ROUNDED_EDGE, trains_in_float32
from HippoADLib.networks.layers import activation, as_images, conv_norm
from HippoADLib.networks.stem import MIN_CHANNELS, through_stem

# Thousands of weights that each move at Adam's rate would together move the logit too fast.
PLACED_GAIN = 0.2


class ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int, nonlinearity: nn.Module) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv_norm(inputs, outputs, stride), nonlinearity, conv_norm(outputs, outputs)
        )
        same = inputs == outputs and stride == 1
        self.shortcut = nn.Identity() if same else conv_norm(inputs, outputs, stride, size=1)
        self.nonlinearity = nonlinearity

    def forward(self, x: Tensor) -> Tensor:
        output: Tensor = self.nonlinearity(self.body(x).add_(self.shortcut(x)))
        return output


class PlacedHead(nn.Module):
    """A logit from each channel at each place.

    The boxes are registered, so a place means the same in everyone. After global pooling, a
    network must first learn to recognise the place, and with a faint effect it may never begin.
    """

    def __init__(self, features: int, dropout: float) -> None:
        super().__init__()
        self.dropout, self.linear = nn.Dropout(dropout), nn.Linear(features, 1)

    def forward(self, x: Tensor) -> Tensor:
        logits: Tensor = self.linear(self.dropout(x.flatten(1)))
        return logits * PLACED_GAIN


class WideLayers(nn.Sequential):
    """The paper's layers, when the first has many channels at the box's full size."""

    def forward(self, input: Tensor) -> Tensor:
        layers: list[Any] = list(self)
        if trains_in_float32(self, input):
            (first, norm), nonlinearity, (second, second_norm), *rest = layers
            input = through_stem(input, first, norm, nonlinearity, second)
            layers = [second_norm, *rest]
        for layer in layers:
            input = layer(input)
        return input


class ResNet(Network):
    def __init__(self, architecture: Architecture, inputs: Inputs) -> None:
        super().__init__(architecture, inputs)
        box = inputs.shape[1:]
        self.tolerates_rounding = min(box) >= MIN_ROUNDED_EDGE
        in_patches = 0 < architecture.patches_above < math.prod(box)
        self.layers = (_patch_layers if in_patches else _paper_layers)(architecture, box)
        self.band = architecture.band

    def read(self, inputs: Tensor, anchor: Tensor | None) -> Tensor:
        logits: Tensor = self.layers(as_images(cut_out(self.band, inputs) if self.band else inputs))
        return logits


def _paper_layers(architecture: Architecture, box: tuple[int, ...]) -> nn.Sequential:
    first, second, third = architecture.widths
    nonlinearity = activation(architecture.activation)
    early = 0 < architecture.halved_above < math.prod(box)
    wide = first >= MIN_CHANNELS and not early
    return (WideLayers if wide else nn.Sequential)(
        conv_norm(1, first, stride=2 if early else 1),
        nonlinearity,
        conv_norm(first, first, stride=1 if early else 2),
        nonlinearity,
        ResidualBlock(first, first, 1, nonlinearity),
        ResidualBlock(first, second, 2, nonlinearity),
        ResidualBlock(second, third, 2, nonlinearity),
        nn.AdaptiveAvgPool3d(1),
        nn.Flatten(),
        nn.Linear(third, 1),
    )


def _patch_layers(architecture: Architecture, box: tuple[int, ...]) -> nn.Sequential:
    """Each stage halves the box, so that few layers work on many voxels."""
    first, second, third = architecture.widths
    nonlinearity = activation(architecture.activation)
    x, y, z = (size % 2 for size in box)  # unpadded, an odd edge's last slice would not be read
    patches = nn.Conv3d(1, first, 2, stride=2, padding=(x, y, z), bias=False)
    places = math.prod(math.ceil(size / 8) for size in box)
    return nn.Sequential(
        nn.Sequential(patches, nn.BatchNorm3d(first)),
        nonlinearity,
        conv_norm(first, second, stride=2),
        nonlinearity,
        ResidualBlock(second, third, 2, nonlinearity),
        PlacedHead(third * places, architecture.dropout),
    )
