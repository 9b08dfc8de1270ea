"""The names that a user chooses among, for the fronts, which may not import torch.

The first of each is the default. A test holds them to the tables that they name.
"""

TASKS = ("diagnosis", "prognosis")
REPRESENTATIONS = ("mesh", "pointcloud", "mask", "texture", "roi", "volume")
PRESETS = ("compact", "paper")
SIDES = ("both", "left", "right")
NETWORKS = ("resnet", "convnet")
AUGMENTATIONS = ("mild", "paper", "none")
BASELINES = ("mean", "black")
MCI = ("leave-out", "control", "dementia")
DEVICES = ("auto", "cpu", "cuda", "mps")
SCALINGS = ("default", "paper")
SURFACES = ("mesh", "marching-cubes")
MAX_FOLDS = 50
