"""What the tests and the texts about them agree on."""

ALPHA = 0.05
SMALLEST_P = 1e-300
Z_95 = 1.959963984540054  # standard errors on each side of a 95% interval
