"""From corpora to the text that each cell trains and is scored on."""
