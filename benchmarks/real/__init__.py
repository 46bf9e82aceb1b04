"""Models of real size, each written once over the few layers that every library has its own way to write."""
