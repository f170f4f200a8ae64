"""What kernels stand on: compiling, SIMD, threads, hashing, sparse matrices and the file format.

Nothing here knows about CRFs or notes.
"""
