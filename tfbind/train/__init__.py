"""Checkpoints, moving averages, and the messages that TFRecord files usually hold."""

from tfbind._namespaces import serve_lazily
from tfbind._native.protos import (
    BytesList,
    Example,
    Feature,
    FeatureList,
    FeatureLists,
    Features,
    FloatList,
    Int64List,
    SequenceExample,
)
from tfbind.train._checkpoint import Checkpoint
from tfbind.train._checkpoint_manager import CheckpointManager
from tfbind.train._checkpoint_state import (
    checkpoints_iterator,
    get_checkpoint_state,
    latest_checkpoint,
    list_variables,
    load_checkpoint,
    load_variable,
)
from tfbind.train._cluster_spec import ClusterSpec
from tfbind.train._moving_average import ExponentialMovingAverage
from tfbind.train._options import CheckpointOptions
from tfbind.train._trackable_view import TrackableView
from tfbind.train._trainer import Trainer

__all__ = [
    "Trainer",
    "BytesList",
    "Checkpoint",
    "CheckpointManager",
    "CheckpointOptions",
    "ClusterSpec",
    "Example",
    "ExponentialMovingAverage",
    "Feature",
    "FeatureList",
    "FeatureLists",
    "Features",
    "FloatList",
    "Int64List",
    "SequenceExample",
    "TrackableView",
    "checkpoints_iterator",
    "get_checkpoint_state",
    "latest_checkpoint",
    "list_variables",
    "load_checkpoint",
    "load_variable",
]
serve_lazily(__name__)
