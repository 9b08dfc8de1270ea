from dataclasses import replace

import pytest
import torch

from HippoADLib.imaging.template import SIDES, Box
from HippoADLib.learning.presets import PRESETS
from HippoADLib.networks.band import cut_out
from HippoADLib.representations.boxes import mask

COMPACT = PRESETS["compact"]
TEXTURE = replace(COMPACT.recipe, representation="texture")
BAND = COMPACT.architecture("resnet", TEXTURE, "diagnosis").band


def test_the_band_holds_each_voxel_of_a_real_hippocampus_once(subject):
    for side in SIDES:
        inside = torch.from_numpy(mask(subject, side, TEXTURE))
        numbered = inside * torch.arange(inside.numel()).view_as(inside)
        band = cut_out(BAND, numbered)
        assert torch.equal(band[band > 0].sort().values, numbered[numbered > 0])
        assert band.numel() < inside.numel() / 2


def test_a_voxel_at_the_top_or_bottom_of_the_box_is_not_repeated():
    box = torch.zeros(TEXTURE.box.shape)
    box[10, 2, -1] = box[10, 30, 0] = 1
    assert cut_out(BAND, box).sum() == 2


@pytest.mark.parametrize("seed", range(5))
def test_a_shifted_shape_is_only_shifted_in_the_band(seed):
    torch.manual_seed(seed)
    box, (x, y, z) = torch.zeros(2, *TEXTURE.box.shape), torch.randint(-3, 4, (3,)).tolist()
    box[:, 12:18, 15:19, 15:19] = torch.rand(2, 6, 4, 4)
    expected = cut_out(BAND, box).roll((y, x, y + z), (1, 2, 3))
    assert torch.equal(cut_out(BAND, box.roll((x, y, z), (1, 2, 3))), expected)


def test_another_box_is_read_whole():
    other = replace(TEXTURE, box=Box((-40, -49, -37), (32, 36, 32), voxel_mm=1.5))
    assert BAND and not COMPACT.architecture("resnet", other, "diagnosis").band
