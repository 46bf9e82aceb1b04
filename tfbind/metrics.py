"""Another name for `keras.metrics`."""

from tfbind._namespaces import serve_lazily
from tfbind.keras.metrics import *  # noqa: F403
from tfbind.keras.metrics import __all__ as __all__

serve_lazily(__name__)
