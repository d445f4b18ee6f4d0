"""scikit-learn's own tests, run on nearkin's classes: `make compat`."""
