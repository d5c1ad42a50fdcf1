"""What the tests and the texts about them agree on."""

ALPHA = 0.05
SMALLEST_P = 1e-300
