"""TensorFlow's kinds of file, and its folders."""

__all__: list[str] = []
