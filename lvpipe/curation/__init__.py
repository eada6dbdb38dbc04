"""Curation: files -> frames -> clips -> stacks and views -> a Study."""
