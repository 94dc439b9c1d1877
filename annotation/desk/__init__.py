"""What a person does with a task: drafts, submission and reopening."""
