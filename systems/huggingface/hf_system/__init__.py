"""The commands of the system `huggingface`."""
