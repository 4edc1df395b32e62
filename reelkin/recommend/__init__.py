"""From a model and a viewer to an answer. Serving, evaluation and export all come through here."""
