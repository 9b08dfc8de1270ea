import numpy as np
import SimpleITK as sitk

from HippoADLib.imaging.bias_field import ITERATIONS, template_on_field_grid
from HippoADLib.imaging.n4 import n4_log_field


def test_the_field_is_simpleitks():
    template, brain = template_on_field_grid()
    i, j, k = np.indices(template.shape) / 25
    biased = np.maximum(template * np.exp(0.3 * i - 0.2 * j * k), 1e-4).astype(np.float32)
    image, n4 = sitk.GetImageFromArray(biased), sitk.N4BiasFieldCorrectionImageFilter()
    n4.SetMaximumNumberOfIterations(ITERATIONS)
    n4.SetConvergenceThreshold(0)
    n4.Execute(image, sitk.GetImageFromArray(brain.astype(np.uint8)))
    expected = sitk.GetArrayFromImage(n4.GetLogBiasFieldAsImage(image))
    assert np.ptp(expected[brain]) > 0.05
    np.testing.assert_allclose(n4_log_field(biased, brain, ITERATIONS), expected, atol=3e-4)
