"""What TensorFlow keeps under `experimental`."""

from tfbind._core.namespaces import lazy_attributes
from tfbind.experimental import dlpack

__all__ = ["dlpack"]
__getattr__ = lazy_attributes(__name__)
