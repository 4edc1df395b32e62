"""What was shown and what it earned: list ids, impressions and experiments. It knows of no model and no database."""
