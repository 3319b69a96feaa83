"""Decides whether finished work is still valid, by tracking the outside files that its commands used."""
