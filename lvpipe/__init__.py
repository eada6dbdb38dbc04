"""Cardiac MR studies in, left-ventricle measures out. For research; not a medical device."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lvpipe.pipeline import analyse, analyse_all

__all__ = ["analyse", "analyse_all"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    """Numerical libraries load on first use, so that `lvpipe --help` is instant."""
    if name in __all__:
        from lvpipe import pipeline

        return getattr(pipeline, name)
    raise AttributeError(f"module 'lvpipe' has no attribute {name!r}")
