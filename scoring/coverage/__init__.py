"""Key events, and which of them a summary tells."""
