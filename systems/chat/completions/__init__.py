"""Asking an OpenAI-compatible server for chat completions, each of them once."""
