"""SIMD: a vector of sixteen float32 lanes, for use inside kernels.

Numba does not vectorise the lattice's loops well on its own. These operations are plain LLVM,
which maps them to whatever the CPU has: one AVX-512 register, two of AVX2, four of NEON or SSE.
`load` and `store` take a flat index and check no bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

from picrf._runtime.jit import F32, F32s, helper

LANES = 16

Vector = Any

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)


class _VectorType(types.Type):
    pass


_vector = _VectorType("Float32x16")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _shuffle(builder: Any, a: Any, b: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(_INTEGERS, lanes))


def _lanewise(
    arguments: tuple[Any, ...], emit: Callable[..., Any]
) -> tuple[Any, Callable[..., Any]]:
    """The signature and code of an operation on vectors, which takes a number for all lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = []
        for value, kind in zip(values, signature.args, strict=True):
            if kind != _vector:
                number = context.cast(builder, value, kind, types.float32)
                value = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
                value = _shuffle(builder, value, value, [0] * LANES)
            vectors.append(value)
        return emit(builder, *vectors)

    return _vector(*arguments), generate


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    index = context.cast(builder, values[1], signature.args[1], types.int64)
    return builder.gep(data, [index])


def _vector_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.bitcast(_address(context, builder, signature, values), _FLOATS.as_pointer())


def _operation(define: Callable[..., Any]) -> Callable[..., Vector]:
    return intrinsic(define)


@_operation
def load(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_vector_address(context, builder, signature, values), align=4)

    return _vector(array, index), generate


@_operation
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _vector_address(context, builder, signature, values), align=4)

    return types.void(array, index, vector), generate


@_operation
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start fetching an element into the cache. An index out of bounds does no harm."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        word, pointer = ir.IntType(32), cgutils.voidptr_t
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.bitcast(_address(context, builder, signature, values), pointer)
        builder.call(function, [address, word(0), word(3), word(1)])

    return types.void(array, index), generate


@_operation
def splat(typing: Any, number: Any) -> Any:
    return _lanewise((number,), lambda builder, vector: vector)


@_operation
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, as one instruction where the CPU has it."""

    def emit(builder: Any, *vectors: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
        name = f"llvm.fmuladd.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), vectors)

    return _lanewise((a, b, c), emit)


@_operation
def sqrt(typing: Any, vector: Any) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        kind, name = ir.FunctionType(_FLOATS, [_FLOATS]), f"llvm.sqrt.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [vector])

    return _lanewise((vector,), emit)


@_operation
def if_less(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)

    return _lanewise((a, b, then, otherwise), emit)


@_operation
def add_lanes(typing: Any, vector: Any) -> Any:
    """The sum of the lanes, in float64."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = builder.fpext(values[0], ir.VectorType(ir.DoubleType(), LANES))
        for bit in (8, 4, 2, 1):
            partners = [lane ^ bit for lane in range(LANES)]
            sums = builder.fadd(sums, _shuffle(builder, sums, sums, partners))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float64(vector), generate


@_operation
def lanes_above(typing: Any, vector: Any, threshold: Any) -> Any:
    """A whole number with a bit set for each lane that is greater than `threshold`."""

    def emit(builder: Any, vector: Any, threshold: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", vector, threshold), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(vector, threshold), _lanewise((vector, threshold), emit)[1]


@_operation
def equal_or_zero(typing: Any, array: Any, index: Any, number: Any) -> Any:
    """A bit for each of the four uint64s at `index`, set if it is `number` or 0."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        four = ir.VectorType(ir.IntType(64), 4)
        address = builder.bitcast(_address(context, builder, signature, values), four.as_pointer())
        found, wanted = builder.load(address, align=8), four(None)
        for lane in range(4):
            wanted = builder.insert_element(wanted, values[2], ir.IntType(32)(lane))
        tests = [builder.icmp_unsigned("==", found, each) for each in (wanted, four(None))]
        return builder.zext(builder.bitcast(builder.or_(*tests), ir.IntType(4)), ir.IntType(64))

    return types.uint64(array, index, types.uint64), generate


@_operation
def lowest_bit(typing: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return bits(bits), generate


@_operation
def _power_of_two(typing: Any, biased: Any) -> Any:
    """2^n, from a float whose lowest bits hold n + 127."""

    def emit(builder: Any, vector: Any) -> Any:
        bits = builder.shl(builder.bitcast(vector, _INTEGERS), ir.Constant(_INTEGERS, [23] * LANES))
        return builder.bitcast(bits, _FLOATS)

    return _lanewise((biased,), emit)


@_operation
def transpose(typing: Any, array: Any, index: Any) -> Any:
    """Transpose the square of sixteen vectors at `index`, by four rounds of interleaving."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first = _vector_address(context, builder, signature, values)
        addresses = [builder.gep(first, [ir.IntType(64)(row)]) for row in range(LANES)]
        rows = [builder.load(address, align=4) for address in addresses]
        for bit in (1, 2, 4, 8):
            low = [(lane - bit + LANES if lane & bit else lane) for lane in range(LANES)]
            high = [(lane + LANES if lane & bit else lane + bit) for lane in range(LANES)]
            rows = [
                _shuffle(builder, rows[row & ~bit], rows[row | bit], high if row & bit else low)
                for row in range(LANES)
            ]
        for row, address in zip(rows, addresses, strict=True):
            builder.store(row, address, align=4)

    return types.void(array, index), generate


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    @_operation
    def apply(typing: Any, a: Any, b: Any) -> Any:
        return _lanewise((a, b), lambda builder, a, b: getattr(builder, instruction)(a, b))

    overload(function)(lambda a, b: (lambda a, b: apply(a, b)) if _vector in (a, b) else None)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@helper
def maximum(a: Vector, b: Vector) -> Vector:
    return if_less(b, a, a, b)


_ROUNDER = 1.5 * 2**23 + 127  # Adding this leaves a whole number, plus 127, in the lowest bits.
_LN2_HIGH = 0.693359375  # Few enough bits that n times it is exact.
_LN2_LOW = math.log(2) - _LN2_HIGH


@helper
def exp(x: Vector) -> Vector:
    """e^x for x <= 0, to float32's precision, but never below e^-69, which is about 1e-30."""
    x = maximum(x, splat(-69.0))
    biased = fma(x, 1 / math.log(2), _ROUNDER)
    n = biased - _ROUNDER
    rest = fma(n, -_LN2_LOW, fma(n, -_LN2_HIGH, x))
    series = fma(fma(fma(rest, 1 / 5040, 1 / 720), rest, 1 / 120), rest, 1 / 24)
    series = fma(fma(fma(fma(series, rest, 1 / 6), rest, 1 / 2), rest, 1.0), rest, 1.0)
    return series * _power_of_two(biased)


@helper
def scratch(size: int) -> F32:
    """Zeros that start on a cache line, as a kernel's workspace."""
    buffer = np.zeros(size + LANES, np.float32)
    skip = -np.int64(buffer.ctypes.data // 4) % LANES
    return buffer[skip : skip + size]


def padded(columns: int) -> int:
    """Rounded up to whole vectors."""
    return -(-columns // LANES) * LANES


def table(rows: int, columns: int, make: Callable[..., F32] = np.zeros) -> F32s:
    """Zeros, or what `make` gives, in rows of whole vectors, each aligned to a cache line."""
    size = rows * padded(columns)
    buffer = make(size + LANES, np.float32)
    skip = -(buffer.__array_interface__["data"][0] // 4) % LANES
    return buffer[skip : skip + size].reshape(rows, padded(columns))
