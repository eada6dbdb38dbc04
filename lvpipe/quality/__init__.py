"""Quality control: descriptors, classifiers and plausibility checks."""
