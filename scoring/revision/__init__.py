"""Revising summaries from a judge's questions. The method itself is `summarization.methods.revise`."""
