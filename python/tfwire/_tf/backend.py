"""The readers of TensorFlow's files, from the back end that the runtime chose."""

from tfwire._runtime.backend import submodule

__all__ = ["events", "examples"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tfwire._tf.pure import events, examples
else:

    def __getattr__(wanted: str) -> object:
        if wanted not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {wanted!r}")
        return globals().setdefault(wanted, submodule(wanted, "tfwire._tf.pure"))
