"""The inbox's lists: what is in each, how a reader narrows one, and how the queue is doing."""
