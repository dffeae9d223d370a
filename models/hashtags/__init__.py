"""node2vec vectors of hashtags: the graph, the space that they lie in, the member, and learning from a stream."""
