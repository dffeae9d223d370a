"""Make the scores mean what they say, by people's labels. The stacker learnt from the teacher's too."""

import numpy as np

from postwarden.models.arrays import Floats
from postwarden.models.stacker import Blend
from postwarden.models.tasks import probabilities
from postwarden.training.fit_stacker import Stack, fit_blend

# Each row also counts this much with its own score as its label. A class with few labels, or none, so stays as it is.
_INERTIA = 0.02


def fit_calibration(logits: Floats, targets: Floats) -> Blend:
    """A temperature for each task and a bias for each class, from rows that `logits` were not fitted on."""
    twice = np.concatenate([logits, logits])[:, None]
    weights = np.repeat(np.array([1, _INERTIA], np.float32), len(logits))
    return fit_blend(Stack(twice, twice[:, 0, :0], np.concatenate([targets, probabilities(logits)]), weights))
