"""The report's tables and charts for sweeps. Section numbers refer to Turchi et al. (2012)."""
