"""Importing this redirects `tensorflow` to tfbind.

As a plugin of pytest it reaches that program's workers.
"""

from tfbind._hosting.redirect import install

install()
