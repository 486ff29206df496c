"""Models of everything that crosses a wire. No I/O."""
