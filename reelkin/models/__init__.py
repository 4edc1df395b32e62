"""What a build fits, and how each part scores."""
