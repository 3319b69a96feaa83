"""Neural MT. Only `settings`, `subwords` and `corpus` can be imported without torch."""
