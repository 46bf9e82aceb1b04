"""Another name for `keras.losses`."""

from tfbind._namespaces import serve_lazily
from tfbind.keras.losses import *  # noqa: F403
from tfbind.keras.losses import __all__ as __all__

serve_lazily(__name__)
