"""The CRF itself: a state graph, the kernels that run it, and training. It knows no text.

Kernels share these names: a *sequence* is a run of *tokens*, and `position` counts within it.
Each token has a score in each *column*. A *state* reads one column, and *edges* join states.
Sixteen sequences run side by side, one in each *lane* of a vector.
"""
