"""What admins do with work that has come in: qualification, feedback, exclusion and adjudication."""
