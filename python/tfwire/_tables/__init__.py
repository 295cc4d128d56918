"""Converts between files of messages and tables: Parquet, CSV and JSON lines."""

__all__: list[str] = []
