"""Top-level names: standing in for TensorFlow."""

__all__ = ["install"]


def install() -> None:
    """Make `import tensorflow` give tfbind from now on, as `tfbind run` does.

    Call it before TensorFlow, Keras or a library that uses them is imported. It also holds in the processes
    that `multiprocessing` spawns.
    """
    from tfbind._hosting import redirect

    redirect.install()
