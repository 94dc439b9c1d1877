"""The guided path, from a spreadsheet of summaries to a link for annotators."""
