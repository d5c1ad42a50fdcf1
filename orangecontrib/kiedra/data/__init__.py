"""File readers, column roles and the simulator."""
