"""What is known of movies apart from their ratings: columns, filters and search."""
