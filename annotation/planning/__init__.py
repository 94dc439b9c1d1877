"""Who gets which task. Plain data in, plain data out, and the same plan for the same seed."""
