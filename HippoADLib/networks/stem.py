"""Training the ResNet's first two convolutions, between which lies its largest tensor by far.

The first is linear in each voxel's 27 neighbours. So its batch norm's mean and variance follow
from their moments, and can be folded into its weights before it runs. After that, each image goes
through on its own, and stays in the processor's cache.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

# With fewer than there are neighbours, listing those costs more than it saves.
MIN_CHANNELS = 28


def through_stem(
    images: Tensor,
    first: nn.Conv3d,
    norm: nn.BatchNorm3d,
    nonlinearity: nn.Module,
    second: nn.Conv3d,
) -> Tensor:
    """What these four layers give in training. `second` has stride 2, and neither has a bias."""
    neighbours = [_neighbours(image[0]) for image in images]
    weights = _folded(first, norm, neighbours)
    outputs = []
    for each in neighbours:
        features = nonlinearity(each.flatten(2).mT @ weights.expand(len(each), -1, -1))
        outputs.append(_Halving.apply(features.unflatten(1, each.shape[2:]), second.weight))
    return torch.stack(outputs).movedim(-1, 1)


def _neighbours(image: Tensor) -> Tensor:
    """(x, 28, y, z): the 27, and then 1. The padding that the second convolution reads is all 0."""
    x, y, z = image.shape
    found = image.new_zeros(x + 1 + x % 2, 28, y + 1 + y % 2, z + 1 + z % 2)
    inner = found[1 : x + 1, :, 1 : y + 1, 1 : z + 1]
    shifted = functional.pad(image, (1,) * 6).unfold(0, x, 1).unfold(1, y, 1).unfold(2, z, 1)
    inner[:, :-1].unflatten(1, (3, 3, 3)).copy_(shifted.movedim(3, 0))
    inner[:, -1] = 1
    return found


def _folded(convolution: nn.Conv3d, norm: Any, neighbours: list[Tensor]) -> Tensor:
    """(28, channels): the weights and then the bias. It updates the norm's running statistics."""
    products = [each.flatten(2) @ each.flatten(2).mT for each in neighbours]
    sums = torch.cat(products).sum(0, dtype=torch.float64)
    count, weights = sums[-1, -1], convolution.weight.flatten(1).T.double()
    mean = sums[-1, :-1] @ weights / count
    variance = (sums[:-1, :-1] @ weights * weights).sum(0) / count - mean**2
    with torch.no_grad():
        norm.num_batches_tracked += 1
        momentum = norm.momentum or 1 / int(norm.num_batches_tracked)
        norm.running_mean.lerp_(mean.float(), momentum)
        norm.running_var.lerp_((variance * count / (count - 1)).float(), momentum)
    gain = norm.weight * (variance + norm.eps).rsqrt()
    return torch.vstack([weights * gain, norm.bias - mean * gain]).float()


class _Halving(torch.autograd.Function):
    """A convolution of stride 2, from and to (x, y, z, channels), without padding.

    As matrix products, a slice at a time, the weights' gradient takes half of oneDNN's time.
    """

    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(features, weight)
        return functional.conv3d(features[None].movedim(-1, 1), weight, stride=2)[0].movedim(0, -1)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        features, weight = ctx.saved_tensors
        of_features = functional.conv_transpose3d(gradient[None].movedim(-1, 1), weight, stride=2)
        windows = features.unfold(0, 3, 2).unfold(1, 3, 2).unfold(2, 3, 2).movedim(3, -1)
        of_weight = weight.new_zeros(weight[0].numel(), len(weight))
        for window, part in zip(windows, gradient, strict=True):
            of_weight.addmm_(window.reshape(-1, len(of_weight)).T, part.flatten(0, 1))
        return of_features[0].movedim(0, -1), of_weight.view(3, 3, 3, -1, len(weight)).permute(
            4, 3, 0, 1, 2
        )
