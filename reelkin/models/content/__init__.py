"""What a movie's details say about it, for movies whose ratings say little."""
