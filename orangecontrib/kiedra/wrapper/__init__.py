"""Weighted kernels, the compiled SVM and the cost function."""
