"""What a saved model records of its fit."""
