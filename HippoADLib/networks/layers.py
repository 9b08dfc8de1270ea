"""Layers that several networks share."""

from torch import nn


def conv_norm(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv3d(inputs, outputs, size, stride, padding=size // 2, bias=False),
        nn.BatchNorm3d(outputs),
    )


def conv_norm_relu(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return conv_norm(inputs, outputs, stride).append(nn.ReLU(inplace=True))
