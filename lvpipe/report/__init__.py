"""Previews, the static pages and the review server."""
