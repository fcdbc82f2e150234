"""Explicit SIMD vectors for kernels: of WIDTH single-precision numbers, or of WORDS 64-bit words.

They are plain LLVM vectors and name no processor's instructions, so LLVM maps them to AVX-512,
AVX2, NEON or ordinary registers. Numbers take ``+ - * /``, and words ``& | ^``. All of this works
inside kernels only, on contiguous arrays, whose positions are counted as if they were flat.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

Singles = NDArray[np.float32]


def _has_avx512() -> bool:
    """Whether the processor that Numba compiles for has it. Numba's cache is kept by processor."""
    chosen = numba.config.CPU_FEATURES  # type: ignore[attr-defined]
    return "+avx512f" in (binding.get_host_cpu_features().flatten() if chosen is None else chosen)


WORDS = 4
WIDTH = 16 if _has_avx512() else 8
# A tile of a matrix product is summed in eight registers, which keeps two multipliers busy.
TILE_ROWS, TILE_COLUMNS = WIDTH // 2, 16

_INT = ir.IntType(32)
_INTS = ir.VectorType(_INT, WIDTH)


class Vector(types.Type):
    """The Numba type of ``count`` values of ``dtype``."""

    def __init__(self, dtype: types.Type, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"versionspace.Vector({dtype}, {count})")


class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.count))  # type: ignore[no-untyped-call]


register_model(Vector)(_VectorModel)
_NUMBERS, _WORDS = Vector(types.float32, WIDTH), Vector(types.int64, WORDS)
_VECTOR_OF = {types.float32: _NUMBERS, types.int64: _WORDS}


def _primitive(typer: Callable[..., Any]) -> Callable[..., Any]:
    """An operation for kernels, from a function that returns its signature and its LLVM code."""
    compiled: Callable[..., Any] = intrinsic(prefer_literal=False)(typer)
    return compiled


def _array(context: Any, builder: Any, signature: Any, arguments: Any, index: int = 0) -> Any:
    return context.make_array(signature.args[index])(context, builder, arguments[index])


def _address(builder: Any, array: Any, start: Any, count: int) -> Any:
    vector = ir.VectorType(array.data.type.pointee, count)
    return builder.bitcast(builder.gep(array.data, [start]), vector.as_pointer())


def _broadcast(builder: Any, value: Any, count: int) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, count), None)
    first = builder.insert_element(empty, value, _INT(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT, count), None))


def _call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _offer(symbol: Callable[..., Any], vector: Vector, instruction: str, *flags: str) -> None:
    """Let kernels write an operator between two vectors."""

    @type_callable(symbol)
    def result_type(_context: Any) -> Any:
        return lambda left, right: vector if left == right == vector else None

    @lower_builtin(symbol, Vector, Vector)  # type: ignore[untyped-decorator]
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=flags)


_offer(operator.add, _NUMBERS, "fadd", "contract")
_offer(operator.sub, _NUMBERS, "fsub", "contract")
_offer(operator.mul, _NUMBERS, "fmul", "contract")
_offer(operator.truediv, _NUMBERS, "fdiv")
_offer(operator.and_, _WORDS, "and_")
_offer(operator.or_, _WORDS, "or_")
_offer(operator.xor, _WORDS, "xor")


@_primitive
def load(_typing: Any, array: Any, start: Any) -> Any:
    """The vector at position ``start``."""
    vector = _VECTOR_OF[array.dtype]

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = _array(context, builder, signature, arguments)
        return builder.load(_address(builder, source, arguments[1], vector.count), align=4)

    return vector(array, types.intp), emit


@_primitive
def store(_typing: Any, array: Any, start: Any, value: Any) -> Any:
    """Write a vector to position ``start``."""
    vector = _VECTOR_OF[array.dtype]

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target = _array(context, builder, signature, arguments)
        builder.store(arguments[2], _address(builder, target, arguments[1], vector.count), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, vector), emit


@_primitive
def prefetch(_typing: Any, array: Any, start: Any) -> Any:
    """Start to bring position ``start`` into the cache."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = builder.gep(_array(context, builder, signature, arguments).data, [arguments[1]])
        place = builder.bitcast(place, cgutils.voidptr_t)
        to_read, to_keep, is_data = _INT(0), _INT(3), _INT(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), place, to_read, to_keep, is_data)
        return context.get_dummy_value()

    return types.none(array, types.intp), emit


@_primitive
def filled(_typing: Any, value: Any) -> Any:
    """A real number in every lane, or a whole one in every word: 0 clears all bits, -1 sets all."""
    vector = _NUMBERS if isinstance(value, types.Float) else _WORDS

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _broadcast(builder, arguments[0], vector.count)

    return vector(vector.dtype), emit


@_primitive
def larger(_typing: Any, first: Any, second: Any) -> Any:
    """The larger number in each lane, or either if both are negative.

    Their bits are compared as whole numbers, which leaves the multipliers free.
    """

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bits = (builder.bitcast(each, _INTS) for each in arguments)
        most = _call(builder, f"llvm.smax.v{WIDTH}i32", _INTS, *bits)
        return builder.bitcast(most, arguments[0].type)

    return _NUMBERS(_NUMBERS, _NUMBERS), emit


@_primitive
def by_sign(_typing: Any, signs: Any, if_positive: Any, otherwise: Any) -> Any:
    """In each lane, one of two numbers, chosen by the sign of a third."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        zeros = ir.Constant(arguments[0].type, None)
        return builder.select(builder.fcmp_ordered(">", arguments[0], zeros), *arguments[1:])

    return _NUMBERS(_NUMBERS, _NUMBERS, _NUMBERS), emit


@_primitive
def tagged(_typing: Any, value: Any, tags: Any, mask: Any) -> Any:
    """``value`` with the low bits under ``mask`` replaced by ``tags``, which a maximum carries."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bits, tags = (builder.bitcast(each, _INTS) for each in arguments[:2])
        kept = builder.and_(bits, builder.not_(_broadcast(builder, arguments[2], WIDTH)))
        return builder.bitcast(builder.or_(kept, tags), arguments[0].type)

    return _NUMBERS(_NUMBERS, _NUMBERS, types.int32), emit


@_primitive
def largest(_typing: Any, value: Any) -> Any:
    """The bits of the largest number, which must not be negative."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], _INTS)  # such floats sort as their bits do
        return _call(builder, f"llvm.vector.reduce.smax.v{WIDTH}i32", _INT, bits)

    return types.int32(_NUMBERS), emit


@_primitive
def add_tile(
    _typing: Any, left: Any, right: Any, out: Any, row: Any, column: Any, first: Any, stop: Any
) -> Any:
    """Add the terms from ``first`` to ``stop`` of a matrix product to one tile of ``out``."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right, out = (_array(context, builder, signature, arguments, i) for i in range(3))
        row, column, first, stop = arguments[3:]
        rows = [builder.add(row, row.type(i)) for i in range(TILE_ROWS)]

        def place(array: Any, i: Any, j: Any, count: int = TILE_COLUMNS) -> Any:
            start = builder.add(builder.mul(i, builder.extract_value(array.shape, 1)), j)
            return _address(builder, array, start, count)

        places = [place(out, i, column) for i in rows]
        sums = [cgutils.alloca_once_value(builder, builder.load(at, align=4)) for at in places]
        with cgutils.for_range(builder, stop, start=first) as loop:
            factors = builder.load(place(right, loop.index, column), align=4)
            for i, total in zip(rows, sums, strict=True):
                entry = builder.load(place(left, i, loop.index, 1))
                entries = _broadcast(builder, builder.extract_element(entry, _INT(0)), TILE_COLUMNS)
                term = builder.fmul(entries, factors, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for at, total in zip(places, sums, strict=True):
            builder.store(builder.load(total), at, align=4)
        return context.get_dummy_value()

    return types.none(left, right, out, *[types.intp] * 4), emit


@_primitive
def any_set(_typing: Any, words: Any) -> Any:
    """Whether any bit is set."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        wide = ir.IntType(64 * WORDS)
        return builder.icmp_unsigned("!=", builder.bitcast(arguments[0], wide), wide(0))

    return types.boolean(_WORDS), emit


@_primitive
def add_counts(_typing: Any, totals: Any, words: Any) -> Any:
    """Each word of ``totals`` plus the number of bits set in that word of ``words``."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        totals, words = arguments
        return builder.add(totals, _call(builder, f"llvm.ctpop.v{WORDS}i64", words.type, words))

    return _WORDS(_WORDS, _WORDS), emit


@_primitive
def add_bits(_typing: Any, first: Any, second: Any, third: Any) -> Any:
    """A full adder at every bit: the carry and the low bit of the sum of three bits."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b, c = arguments
        odd = builder.xor(b, c)
        carry = builder.or_(builder.and_(b, c), builder.and_(odd, a))
        return context.make_tuple(builder, signature.return_type, (carry, builder.xor(odd, a)))

    return types.UniTuple(_WORDS, 2)(_WORDS, _WORDS, _WORDS), emit


@_primitive
def trailing_zeros(_typing: Any, word: Any) -> Any:
    """The position of the lowest bit set in one word."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), emit
