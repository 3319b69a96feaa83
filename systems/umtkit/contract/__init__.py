"""A system's side of the contract: its arguments, its model folder, checkpoints and the shared cache."""
