"""The stages that the recipes call.

Each stage is a thin function. It reads its parameters from the current job, and calls an algorithm from one
of the other packages, which know nothing about jobs.
"""
