"""Measures: volumes, mass, the volume curve and the wall."""
