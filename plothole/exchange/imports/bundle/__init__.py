"""A study's own zip: reading it, finding the study that it is for, and restoring what its tables of labels lack."""
