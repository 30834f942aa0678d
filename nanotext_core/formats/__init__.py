"""One module for each file format. They read and write, and decide nothing."""
