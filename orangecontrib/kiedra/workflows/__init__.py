"""Example workflows, shown under Help > Example Workflows."""
