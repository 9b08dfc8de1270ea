"""The 3D ResNet that reads a mask, a texture or an ROI."""

from collections.abc import Sequence

from torch import Tensor, nn

from HippoADLib.networks.layers import conv_norm, conv_norm_relu


class ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            conv_norm_relu(inputs, outputs, stride), conv_norm(outputs, outputs)
        )
        same = inputs == outputs and stride == 1
        self.shortcut = nn.Identity() if same else conv_norm(inputs, outputs, stride, size=1)

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.relu(self.body(x) + self.shortcut(x))


class ResNet(nn.Module):
    """(batch, sides, x, y, z) to logits (batch, sides). The sides share weights."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        first, second, third = widths
        self.layers = nn.Sequential(
            conv_norm_relu(1, first),
            conv_norm_relu(first, first, stride=2),
            ResidualBlock(first, first, stride=1),
            ResidualBlock(first, second, stride=2),
            ResidualBlock(second, third, stride=2),
            nn.AdaptiveAvgPool3d(1),
            nn.Flatten(),
            nn.Linear(third, 1),
        )

    def forward(self, boxes: Tensor) -> Tensor:
        logits: Tensor = self.layers(boxes.flatten(0, 1)[:, None])
        return logits.view(boxes.shape[:2])
