"""The hooks' listener, and what IDE connections share."""
