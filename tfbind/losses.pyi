from tfbind.keras.losses import *  # noqa: F403
