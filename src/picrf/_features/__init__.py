"""From tokens to their features, and from those to emissions.

A *feature* is one fact about a token, such as `token.lower[-1]=no`. A *template* says how to make
features of one kind, and a feature's *key* is a 64-bit hash of its template and its value.

    What there is    templates and crfpp, over sources (a token's strings) and views (of a string)
    Shared           extraction (templates of one term) and conjunctions (of several)
    Training         collecting (every feature, in matrices) and names (for people)
    Tagging          emissions (cached sums of weights) and lookup (from a key to its weights)
    Optional         dictionary, abbreviations, encoder and transformer
"""
