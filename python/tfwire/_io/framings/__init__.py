"""The ways in which one file holds many messages: a module for each."""

__all__: list[str] = []
