"""What goes into a paper: the table of conditions by benchmarks, the methods, a figure and the bibliography."""
