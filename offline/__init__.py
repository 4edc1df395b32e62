"""Work that runs ahead of serving: reading files, fitting, evaluation and export."""
