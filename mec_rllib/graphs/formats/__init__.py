"""One reader for each file format. Each returns a Draft and leaves all checking to the mapping."""
