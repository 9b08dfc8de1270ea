"""The plain ConvNet that the ResNet is compared with (Wen et al. 2020)."""

import math
from itertools import pairwise

from torch import Tensor, nn

from HippoADLib.networks.architecture import Architecture
from HippoADLib.networks.base import Inputs, Network
from HippoADLib.networks.fast_paths import MIN_ROUNDED_EDGE
from HippoADLib.networks.layers import activation, as_images, conv_norm


class ConvNet(Network):
    def __init__(self, architecture: Architecture, inputs: Inputs) -> None:
        super().__init__(architecture, inputs)
        self.tolerates_rounding = min(inputs.shape[1:]) >= MIN_ROUNDED_EDGE
        widths, nonlinearity = architecture.widths, activation(architecture.activation)
        self.layers = nn.Sequential()
        for before, after in pairwise((1, *widths)):
            self.layers.extend(
                [conv_norm(before, after), nonlinearity, nn.MaxPool3d(2, ceil_mode=True)]
            )
        self.layers.extend([nn.Flatten(), nn.Dropout(architecture.dropout)])
        voxels = math.prod(math.ceil(size / 2 ** len(widths)) for size in inputs.shape[1:])
        sizes = (voxels * widths[-1], *architecture.dense)
        for before, after in pairwise(sizes):
            self.layers.extend([nn.Linear(before, after), nonlinearity])
        self.layers.append(nn.Linear(sizes[-1], 1))

    def read(self, inputs: Tensor, anchor: Tensor | None) -> Tensor:
        logits: Tensor = self.layers(as_images(inputs))
        return logits
