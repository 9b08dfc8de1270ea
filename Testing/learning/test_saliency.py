import torch
from captum.attr import IntegratedGradients

from HippoADLib.learning.model_file import load_model
from HippoADLib.learning.saliency import integrated_gradients


def test_integrated_gradients_are_captums():
    model = load_model("oasis-roi")
    start, covariates = model.batch_of(model.baseline, {})
    end = start + 0.2 * torch.randn(start.shape, generator=torch.Generator().manual_seed(0))

    def logits(path):
        return model.logits(path, covariates)

    expected = IntegratedGradients(logits).attribute(end.clone(), start, n_steps=7)[0].float()
    found = integrated_gradients(logits, end, start, steps=7, batch=3)
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-4 * float(expected.abs().max()))
