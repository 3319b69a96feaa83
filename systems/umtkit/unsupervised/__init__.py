"""From two monolingual texts to a translator (Artetxe, Labaka and Agirre 2018)."""
