"""The studies of Turchi et al. (2012): what the report shows of a sweep."""
