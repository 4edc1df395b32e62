"""One module for each way in which a history speaks for a movie. Each names the features that it gives the blend."""
