"""Synthetic studies with exact truth. They prove plumbing and geometry, never accuracy."""
