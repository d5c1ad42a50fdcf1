"""Orange without Qt: tables, learners, scorers, file formats and signals."""
