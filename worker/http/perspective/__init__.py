"""The Perspective API, v1alpha1, answered by our model."""
