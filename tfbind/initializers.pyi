from tfbind.keras.initializers import *  # noqa: F403
