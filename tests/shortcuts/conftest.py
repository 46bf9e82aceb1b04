import pytest

import tfbind as tf
from tfbind._replay.recording import Recording


@pytest.fixture(autouse=True)
def fresh_shortcuts():
    tf.config.set_shortcuts(True)  # which also outdates what earlier tests have recorded
    yield
    tf.config.set_shortcuts(True)
    tf.random.set_seed(None)


@pytest.fixture
def calls(monkeypatch):
    """An item for each run of a recording."""
    ran, pack = [], Recording.packed
    monkeypatch.setattr(Recording, "packed", lambda self, outputs: ran.append(None) or pack(self, outputs))
    return ran
