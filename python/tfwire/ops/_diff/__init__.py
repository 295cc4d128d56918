"""What changed between two models."""

from tfwire.ops._diff._models import diff

__all__ = ["diff"]
