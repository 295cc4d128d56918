"""TensorBoard's event files."""

from tfwire._base.module_names import publish as _publish
from tfwire.events._follow import Point, follow
from tfwire.events._read import read
from tfwire.events._rows import Table
from tfwire.events._runs import runs
from tfwire.events._scalars import scalars
from tfwire.events._summaries import histograms, hparams, images, text
from tfwire.events._table import Scalars
from tfwire.events._writer import Writer

__all__ = [
    "Point",
    "Scalars",
    "Table",
    "Writer",
    "follow",
    "histograms",
    "hparams",
    "images",
    "read",
    "runs",
    "scalars",
    "text",
]


_publish(__name__)
