"""The 3D ResNet that reads a mask, a texture or an ROI."""

import math

from torch import Tensor, nn

from HippoADLib.networks.architecture import Architecture
from HippoADLib.networks.base import Inputs, Network
from HippoADLib.networks.fast_paths import MIN_ROUNDED_EDGE
from HippoADLib.networks.layers import activation, as_images, conv_norm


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


class ResNet(Network):
    def __init__(self, architecture: Architecture, inputs: Inputs) -> None:
        super().__init__(architecture, inputs)
        self.tolerates_rounding = min(inputs.shape[1:]) >= MIN_ROUNDED_EDGE
        first, second, third = architecture.widths
        nonlinearity = activation(architecture.activation)
        early = 0 < architecture.halved_above < math.prod(inputs.shape[1:])
        self.layers = nn.Sequential(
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

    def read(self, inputs: Tensor, anchor: Tensor | None) -> Tensor:
        logits: Tensor = self.layers(as_images(inputs))
        return logits
