"""Who may have which task, and what a study's designs still need. Nothing here changes a task."""
