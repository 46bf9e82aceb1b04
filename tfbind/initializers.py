"""Another name for `keras.initializers`."""

from tfbind._namespaces import serve_lazily
from tfbind.keras.initializers import *  # noqa: F403
from tfbind.keras.initializers import __all__ as __all__

serve_lazily(__name__)
