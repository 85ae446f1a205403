"""The ranker for embeddings and score matrices, which counts the items ahead of each relevant one."""
