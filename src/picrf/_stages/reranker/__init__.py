"""The reranker: a second judgement of the tagger's candidate spans."""
