"""From a clean table of events to a Dataset: its histories, its scale, and a summary of what it holds."""
