"""`executor=slurm`: runs the jobs as job arrays on a cluster."""
