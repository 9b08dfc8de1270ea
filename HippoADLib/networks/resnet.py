"""The 3D ResNet that reads a mask, a texture or an ROI."""

from dataclasses import dataclass
from typing import Literal

from torch import Tensor, nn

from HippoADLib.networks.layers import conv_norm

ACTIVATIONS = {"relu": nn.ReLU, "silu": nn.SiLU}


@dataclass(frozen=True)
class Architecture:
    """The paper's is (32, 64, 128) with ReLU.

    SiLU is smooth, so Integrated Gradients converges in a fraction of the steps.
    """

    widths: tuple[int, ...] = (8, 16, 32)
    activation: Literal["relu", "silu"] = "silu"


class ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int, activation: nn.Module) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv_norm(inputs, outputs, stride), activation, conv_norm(outputs, outputs)
        )
        same = inputs == outputs and stride == 1
        self.shortcut = nn.Identity() if same else conv_norm(inputs, outputs, stride, size=1)
        self.activation = activation

    def forward(self, x: Tensor) -> Tensor:
        output: Tensor = self.activation(self.body(x) + self.shortcut(x))
        return output


class ResNet(nn.Module):
    """(batch, sides, x, y, z) to logits (batch, sides). The sides share weights."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        first, second, third = architecture.widths
        activation = ACTIVATIONS[architecture.activation]()
        self.layers = nn.Sequential(
            conv_norm(1, first),
            activation,
            conv_norm(first, first, stride=2),
            activation,
            ResidualBlock(first, first, 1, activation),
            ResidualBlock(first, second, 2, activation),
            ResidualBlock(second, third, 2, activation),
            nn.AdaptiveAvgPool3d(1),
            nn.Flatten(),
            nn.Linear(third, 1),
        )

    def forward(self, boxes: Tensor) -> Tensor:
        # One channel fits either layout; these strides make the convolutions take the faster one.
        images = boxes.flatten(0, 1)[..., None].permute(0, 4, 1, 2, 3)
        logits: Tensor = self.layers(images)
        return logits.view(boxes.shape[:2])
