"""Repeated runs, consensus, evidence and the Kiedra estimator."""
