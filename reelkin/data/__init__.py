"""What users did: histories, events and the rating scale."""
