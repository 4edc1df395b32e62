"""What every route rests on: access, errors, metrics, and keeping up with the model and the database."""
