"""The settings of a strategy, where TensorFlow keeps them."""

from tfbind._namespaces import serve_lazily
from tfbind.distribute._options import CommunicationImplementation, CommunicationOptions, ValueContext

__all__ = ["CommunicationImplementation", "CommunicationOptions", "ValueContext"]

serve_lazily(__name__)
