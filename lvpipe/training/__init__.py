"""Training: data sets, fitting and evaluation. Needs the `train` extra."""
