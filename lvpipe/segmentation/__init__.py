"""Segmentation: boundary evidence, a robust shape fit, and labels."""
