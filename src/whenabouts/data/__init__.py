"""Labels joined with rows: windows, examples, folds and batches."""
