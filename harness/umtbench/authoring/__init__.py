"""Tools for a system's author: `bench init` writes a first system, and `bench check` tests one."""
