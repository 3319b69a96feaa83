"""Runs one job: `job_runner.py` goes through its steps, and `commands.py` calls the system."""
