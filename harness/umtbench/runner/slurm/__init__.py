"""`executor=slurm`: a run's jobs as job arrays on a cluster."""
