"""PointNet++'s centroids and their neighbours, worked out once for each cloud."""

from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist
from torch import Tensor

Groups = tuple[tuple[int, float, int], ...]
# Both sides of 2,000 people. The paper's groups take 50 kB for each cloud.
REMEMBERED_CLOUDS = 4096


def group_points(clouds: Tensor, groups: Groups) -> list[tuple[Tensor, Tensor]]:
    """For each level, the centroids (clouds, m) and their neighbours (clouds, m, k).

    Both are indices among the level's own points: the cloud's, then the centroids before.
    """
    each = [_grouped(cloud.tobytes(), groups) for cloud in clouds.detach().cpu().float().numpy()]
    stacked = [
        torch.from_numpy(np.stack(part)).to(clouds.device).long()
        for part in zip(*each, strict=True)
    ]
    return list(zip(stacked[::2], stacked[1::2], strict=True))


@lru_cache(REMEMBERED_CLOUDS)
def _grouped(cloud: bytes, groups: Groups) -> list[NDArray[np.int16]]:
    points, levels = np.frombuffer(cloud, np.float32).reshape(-1, 3), []
    for count, radius, size in groups:
        chosen = farthest_points(points, count)
        distances, nearest = cKDTree(points).query(
            points[chosen], size, distance_upper_bound=radius
        )
        # A ball with too few points repeats its centre, which a maximum does not notice.
        levels += [chosen, np.where(np.isfinite(distances), nearest, chosen[:, None])]
        points = points[chosen]
    return [level.astype(np.int16) for level in levels]


def farthest_points(points: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    """From the first point on, each next one is the farthest from those before."""
    chosen, gaps = [0], np.full(len(points), np.inf)
    for _ in range(count - 1):
        np.minimum(gaps, cdist(points[chosen[-1], None], points, "sqeuclidean")[0], out=gaps)
        chosen.append(int(gaps.argmax()))
    return np.array(chosen)
