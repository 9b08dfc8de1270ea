"""The names that a user chooses among. The first of each is the default."""

from HippoADLib.catalogue import representations, tasks

TASKS = tuple(tasks.TASKS)
REPRESENTATIONS = tuple(representations.REPRESENTATIONS)
NETWORKS = representations.CONVOLUTIONAL_NETWORKS
PRESETS = ("compact", "paper")
SIDES = ("both", "left", "right")
AUGMENTATIONS = ("mild", "harsh", "paper", "none")
SALIENCY_BASELINES = ("mean", "black")
MCI = ("leave-out", "control", "dementia")
DEVICES = ("auto", "cpu", "cuda", "mps")
SCALINGS = ("default", "paper")
SURFACES = ("mesh", "marching-cubes")
PERMUTATIONS, MAX_PERMUTATIONS = 5000, 1_000_000
MAX_FOLDS = 50
# Sixteen times the paper's point cloud.
MAX_POINTS = 16_384
MAX_INTERVAL_YEARS = 50
