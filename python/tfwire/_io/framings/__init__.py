"""The framing of TFRecords, which the telling of a compression needs too."""

__all__: list[str] = []
