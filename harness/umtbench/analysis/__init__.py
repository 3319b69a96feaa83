"""What results show: intervals, comparisons, verdicts, and the findings of the paper."""
