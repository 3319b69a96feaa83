"""A system's side of the contract: arguments in, a model folder and translations out."""
