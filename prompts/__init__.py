"""One Jinja template for each question, beside its answer model."""
