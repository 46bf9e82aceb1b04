from tfbind.keras.metrics import *  # noqa: F403
