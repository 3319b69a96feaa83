"""The `translate` and `lexicon` commands. A system imports only the module for its kind of model."""
