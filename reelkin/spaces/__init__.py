"""Ways to place users near each other, and to answer from who is near."""
