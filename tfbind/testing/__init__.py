"""Checks for your own code: against TensorFlow, and against finite differences."""

from tfbind._namespaces import serve_lazily
from tfbind.testing._comparison import assert_matches_tensorflow
from tfbind.testing._gradients import check_gradients

__all__ = ["assert_matches_tensorflow", "check_gradients"]
serve_lazily(__name__)
