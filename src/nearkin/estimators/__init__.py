"""scikit-learn's conventions over the engine and the voting layer."""
