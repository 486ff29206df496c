"""The private socket through which the command line reaches the daemon."""
