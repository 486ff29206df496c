"""The daemon and its command line."""

VERSION = "0.1.0"
