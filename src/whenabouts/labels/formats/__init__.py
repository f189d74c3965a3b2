"""One module for each format of label file. A parser gives a label or a problem for each row, and checks no more."""
