"""Where a system's commands run. `interface.py` defines a runtime, and `registry.py` lists the runtimes."""
