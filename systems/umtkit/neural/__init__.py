"""Neural MT. Only `settings` and `subwords` can be imported without torch."""
