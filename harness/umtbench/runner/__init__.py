"""Jobs: a system on a cell with a seed, from the plan to the stored outcome."""
