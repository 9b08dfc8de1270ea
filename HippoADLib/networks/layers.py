"""Layers that several networks share."""

from torch import Tensor, nn

from HippoADLib.networks.winograd import WinogradConv3d

ACTIVATIONS = {"relu": nn.ReLU, "silu": nn.SiLU, "elu": nn.ELU}


def activation(name: str) -> nn.Module:
    """ReLU works in place at no cost. The others would have to copy their input to do so."""
    layer: nn.Module = ACTIVATIONS[name](inplace=name == "relu")
    return layer


def as_images(boxes: Tensor) -> Tensor:
    """(batch, sides, x, y, z) to (batch * sides, 1, x, y, z).

    One channel fits either layout; these strides make the convolutions take the faster one.
    """
    return boxes.flatten(0, 1)[..., None].permute(0, 4, 1, 2, 3)


def conv_norm(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    convolution = (
        WinogradConv3d(inputs, outputs)
        if (stride, size) == (1, 3)
        else nn.Conv3d(inputs, outputs, size, stride, padding=size // 2, bias=False)
    )
    return nn.Sequential(convolution, nn.BatchNorm3d(outputs))


def conv_norm_relu(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return conv_norm(inputs, outputs, stride).append(nn.ReLU(inplace=True))
