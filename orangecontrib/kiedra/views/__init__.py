"""Each picture, drawn once, for the widgets and for the report."""
