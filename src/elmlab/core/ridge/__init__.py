"""These modules solve for the output weights and their leave-one-out errors. They define the numbers."""
