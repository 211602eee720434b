"""Task graphs: the data structure, the generator, and reading and writing files."""
