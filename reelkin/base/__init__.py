"""Arrays, kernels, ids, errors and settings, which know nothing of movies."""
