"""`picrf.CRF`: the engine behind sklearn-crfsuite's interface. Only `crf` needs scikit-learn."""
