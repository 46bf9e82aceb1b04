"""All that other libraries expect of a `tensorflow`. Nothing below this package knows of them."""
