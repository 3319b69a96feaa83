"""From raw lines to tokens, and back."""
