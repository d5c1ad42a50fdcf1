"""The interaction scan and its statistics."""
