"""Files to typed columns to a numeric matrix, and back."""
