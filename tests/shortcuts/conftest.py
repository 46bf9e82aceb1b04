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
    ran, call = [], Recording.__call__
    monkeypatch.setattr(Recording, "__call__", lambda self, given: ran.append(None) or call(self, given))
    return ran
