"""The state of the process and its threads: the context, devices, locks, interrupts and forks."""
