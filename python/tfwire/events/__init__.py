"""TensorBoard's event files."""

from tfwire.events._read import read
from tfwire.events._runs import runs
from tfwire.events._scalars import scalars
from tfwire.events._table import Scalars

__all__ = ["Scalars", "read", "runs", "scalars"]
