"""Landmarks: the heart, the LV axis, the apex and the mitral points."""
