"""Where a system's commands run: on this machine or in containers."""
