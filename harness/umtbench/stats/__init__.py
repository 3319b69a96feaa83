"""Statistical methods: intervals, significance tests and fitted models."""
