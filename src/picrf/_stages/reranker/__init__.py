"""The reranker: a logistic regression that judges each of the CRF's candidate spans anew.

The CRF sees one sentence, a token at a time. The reranker sees a whole span, the rest of its note,
and how the training notes annotate its words. `span_features.py` names all that it weighs.
"""
