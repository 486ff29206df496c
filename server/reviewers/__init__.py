"""The places where a person decides."""
