"""Short vectors that live in the processor's registers, for loops that the compiler cannot vectorise by itself.

Each function's body says what it does, and runs under `NUMBA_DISABLE_JIT=1`. In a kernel it becomes LLVM's generic
instructions, which suit any processor. Operators work lane by lane; a number beside a vector takes the vector's type.
Floating-point products and sums may fuse. An index is never negative.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model
from numpy import uint64

Vector = np.ndarray

LANES = 8
FLAGS = (np.arange(2**LANES)[:, None] >> np.arange(LANES)) & 1  # of each mask

_FLAGGED_FIRST = np.argsort(-FLAGS, kind="stable").astype(np.uint32)
_ORDERS = types.Array(types.uint32, 2, "C", readonly=True)
_AVX2_PERMUTE = "llvm.x86.avx2.permd"
_CACHE_LINE = 64
_LANE = ir.IntType(32)


def aligned(shape: tuple[int, int], dtype: Any) -> np.ndarray:
    """Zeros, in lines that are padded so that each starts a line of the processor's cache."""
    line_bytes = -(-shape[1] * np.dtype(dtype).itemsize // _CACHE_LINE) * _CACHE_LINE
    memory = np.zeros(shape[0] * line_bytes + _CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % _CACHE_LINE :][: shape[0] * line_bytes].view(dtype).reshape(shape[0], -1)


class _Vector(types.Type):
    def __init__(self, dtype: types.Type, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Vector({dtype}, {count})")


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), vector.count))


def _compiled(result: Callable[..., Any], emit: Callable[..., Any], *accepts: Any) -> Callable[[Any], Any]:
    """In kernels, the decorated function has the type `result(*types)`, and `emit` writes its instructions."""

    class Template(AbstractTemplate):
        def generic(self, arguments: Any, keys: Any) -> Any:
            fits = len(arguments) == len(accepts) and all(map(isinstance, arguments, accepts))
            return result(*arguments)(*arguments) if fits else None

    def register(function: Any) -> Any:
        Template.key = function
        infer_global(function, types.Function(Template))
        lower_builtin(function, *accepts)(emit)
        return function

    return register


def _address(context: Any, builder: Any, kinds: Any, values: Any, count: int = 1) -> Any:
    """Of an array's entry at an index, or of its line. If bounds are checked, they are for `count` entries."""
    (kind, index_kind), (array, index) = kinds, values
    parts = cgutils.unpack_tuple(builder, index) if isinstance(index_kind, types.BaseTuple) else [index]
    index = [builder.zext(part, cgutils.intp_t) for part in parts] + [cgutils.intp_t(0)] * (kind.ndim - len(parts))
    array = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        last = [*index[:-1], builder.add(index[-1], cgutils.intp_t(count - 1))]
        cgutils.get_item_pointer(context, builder, kind, array, last, boundscheck=True)
    return cgutils.get_item_pointer(context, builder, kind, array, index)


def _vector_address(context: Any, builder: Any, signature: Any, values: Any, vector: _Vector) -> Any:
    # LLVM does not unroll a loop that holds assembly, even none. These loops are short, and would lose by it.
    builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
    address = _address(context, builder, signature.args[:2], values[:2], vector.count)
    return builder.bitcast(address, context.get_value_type(vector).as_pointer())


def _from_lanes(builder: Any, lanes: list[Any]) -> Any:
    vector = ir.Constant(ir.VectorType(lanes[0].type, len(lanes)), ir.Undefined)
    for lane, value in enumerate(lanes):
        vector = builder.insert_element(vector, value, _LANE(lane))
    return vector


def _shuffle(builder: Any, vector: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_LANE, len(lanes)), list(lanes)))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, vector: _Vector) -> Any:
    if isinstance(kind, _Vector):
        return value
    lane = context.cast(builder, value, kind, vector.dtype)
    return _shuffle(builder, _from_lanes(builder, [lane]), [0] * vector.count)


def _entries(array: np.ndarray, index: Any, count: int) -> tuple[Any, ...]:
    """As in `_address`, an index that is too short means the start of its line."""
    *line, first = [*map(int, np.atleast_1d(index)), *[0] * array.ndim][: array.ndim]
    return *line, first + np.arange(count)


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_vector_address(context, builder, signature, values, signature.return_type), align=1)


@_compiled(lambda array, _, n: _Vector(array.dtype, n.literal_value), _load, types.Array, types.Type, types.Literal)
def load(array: np.ndarray, index: Any, count: int) -> Vector:
    """A constant `count` of entries from `index` on, along the last axis of a contiguous array."""
    return array[_entries(array, index, count)]


def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], _vector_address(context, builder, signature, values, signature.args[2]), align=1)
    return context.get_dummy_value()


@_compiled(lambda *_: types.none, _store, types.Array, types.Type, _Vector)
def store(array: np.ndarray, index: Any, vector: Vector) -> None:
    """The reverse of `load`. The array must have the vector's type."""
    array[_entries(array, index, len(vector))] = vector


def _gather(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    # Lane by lane: many processors take longer over their own instruction for this.
    kind = signature.args[0].dtype
    first = _address(context, builder, signature.args[:2], values[:2], LANES)
    lanes = [builder.load(cgutils.gep_inbounds(builder, first, lane)) for lane in range(LANES)]
    for table_kind, table in zip(signature.args[2], cgutils.unpack_tuple(builder, values[2]), strict=True):
        lanes = [builder.load(_address(context, builder, (table_kind, kind), (table, place))) for place in lanes]
        kind = table_kind.dtype
    return _from_lanes(builder, lanes)


@_compiled(lambda _, __, tables: _Vector(tables[-1].dtype, LANES), _gather, types.Array, types.Type, types.BaseTuple)
def gather(array: np.ndarray, index: Any, tables: tuple[np.ndarray, ...]) -> Vector:
    """`LANES` entries from `index` on, looked up in each of the one-dimensional `tables` in turn."""
    entries: Vector = load(array, index, LANES)
    for table in tables:
        entries = table[entries]
    return entries


def _has_avx2(context: Any) -> bool:
    return "+avx2" in context.codegen().magic_tuple()[2]


@_compiled(lambda: types.boolean, lambda context, *_: context.get_constant(types.boolean, _has_avx2(context)))
def packs_quickly() -> bool:
    """Whether `store_flagged` and `bits_at` beat plain loops on this processor. It is known when compiling."""
    return False


def _permute(context: Any, builder: Any, vector: Any, order: Any) -> Any:
    """`vector[order % LANES]`. LLVM has no generic form of AVX2's instruction for this."""
    if _has_avx2(context):
        signature = ir.FunctionType(vector.type, [vector.type, vector.type])
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, _AVX2_PERMUTE), [vector, order])
    lanes = [builder.and_(builder.extract_element(order, _LANE(lane)), _LANE(LANES - 1)) for lane in range(LANES)]
    return _from_lanes(builder, [builder.extract_element(vector, lane) for lane in lanes])


def _bits_at(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    words, places = values
    zero, five, last_bit, to_top = (ir.Constant(places.type, [number] * LANES) for number in (0, 5, 31, 23))
    halves = (_shuffle(builder, words, range(first, first + LANES)) for first in (LANES, 0))
    in_upper_half = builder.icmp_signed("<", builder.shl(places, to_top), zero)
    own = builder.select(
        in_upper_half, *(_permute(context, builder, half, builder.lshr(places, five)) for half in halves)
    )
    return builder.icmp_signed("<", builder.shl(own, builder.and_(places, last_bit)), zero)


@_compiled(lambda *_: _Vector(types.boolean, LANES), _bits_at, _Vector, _Vector)
def bits_at(words: Vector, places: Vector) -> Vector:
    """The flags at `LANES` places among `2 LANES` words of 32 bits, each of which starts with its highest."""
    return np.asarray(words[places // 32] << (places % 32) >= 2**31)


def _store_flagged(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    (vector, mask), target = values[2:], _address(context, builder, signature.args[:2], values[:2], LANES)
    if _has_avx2(context):
        pointer, orders = vector.type.as_pointer(), context.make_constant_array(builder, _ORDERS, _FLAGGED_FIRST)
        order = builder.bitcast(_address(context, builder, (_ORDERS, signature.args[3]), (orders, mask)), pointer)
        packed = _permute(context, builder, vector, builder.load(order, align=1))
        builder.store(packed, builder.bitcast(target, pointer), align=1)
    else:
        for lane in range(LANES):
            builder.store(builder.extract_element(vector, _LANE(lane)), target)
            target = builder.gep(target, [builder.and_(builder.lshr(mask, mask.type(lane)), mask.type(1))])
    return builder.ctpop(mask)


@_compiled(lambda *_: types.uint64, _store_flagged, types.Array, types.Type, _Vector, types.Integer)
def store_flagged(array: np.ndarray, index: Any, vector: Vector, mask: uint64) -> uint64:
    """Of `LANES` entries of 32 bits, store those whose bit is set, and count them. Others may follow, up to `LANES`."""
    store(array, index, vector[_FLAGGED_FIRST[mask]])
    return count_bits(mask)


def _convert(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    result = signature.return_type
    widen = builder.sitofp if signature.args[0].dtype in types.signed_domain else builder.uitofp
    return (widen if result.dtype in types.real_domain else builder.zext)(values[0], context.get_value_type(result))


@_compiled(lambda vector, kind: _Vector(kind.instance_type, vector.count), _convert, _Vector, types.NumberClass)
def convert(vector: Vector, kind: Any) -> Vector:
    """Flags or integers as floats, or as wider unsigned integers."""
    return vector.astype(kind)


def _splat(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _as_vector(context, builder, values[0], signature.args[0], signature.return_type)


@_compiled(lambda value, count: _Vector(value, count.literal_value), _splat, types.Number, types.Literal)
def splat(value: Any, count: int) -> Vector:
    return np.full(count, value)


def _bits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.zext(builder.bitcast(values[0], ir.IntType(signature.args[0].count)), ir.IntType(64))


@_compiled(lambda _: types.uint64, _bits, _Vector)
def bits(flags: Vector) -> uint64:
    """A bit for each flag, the first one lowest."""
    return uint64(sum(int(flag) << lane for lane, flag in enumerate(flags)))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _maximum(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _larger(builder, values[0], _as_vector(context, builder, values[1], signature.args[1], signature.args[0]))


@_compiled(lambda vector, _: vector, _maximum, _Vector, types.Type)
def maximum(floats: Vector, other: Any) -> Vector:
    return np.maximum(floats, other)


def _largest(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = values[0]
    while half := vector.type.count // 2:
        vector = _larger(builder, *(_shuffle(builder, vector, range(first, first + half)) for first in (0, half)))
    return builder.extract_element(vector, _LANE(0))


@_compiled(lambda vector: vector.dtype, _largest, _Vector)
def largest(floats: Vector) -> Any:
    return floats.max()


def _where(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.select(values[0], values[1], ir.Constant(values[1].type, None))


@_compiled(lambda _, vector: vector, _where, _Vector, _Vector)
def zero_unless(flags: Vector, vector: Vector) -> Vector:
    return np.where(flags, vector, 0)


def _define(operation: Any, name: str) -> None:
    """`name` is LLVM's for the instruction on integers, or the sign of a comparison."""
    compares = name[0] in "<>!"

    def vector_among(*kinds: Any) -> _Vector:
        return next(kind for kind in kinds if isinstance(kind, _Vector))

    def result(*kinds: Any) -> _Vector:
        return _Vector(types.boolean, vector_among(*kinds).count) if compares else vector_among(*kinds)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = vector_among(*signature.args)
        a, b = (_as_vector(context, builder, *pair, vector) for pair in zip(values, signature.args, strict=True))
        if vector.dtype in types.real_domain:
            return (
                builder.fcmp_ordered(name, a, b) if compares else getattr(builder, f"f{name}")(a, b, flags=["contract"])
            )
        if compares:
            return (builder.icmp_signed if vector.dtype.signed else builder.icmp_unsigned)(name, a, b)
        return getattr(builder, name)(a, b)

    for accepts in (_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector):
        _compiled(result, emit, *accepts)(operation)


for _operation, _name in {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
    operator.truediv: "div",
    operator.and_: "and_",
    operator.rshift: "lshr",
    operator.gt: ">",
    operator.ge: ">=",
    operator.ne: "!=",
}.items():
    _define(_operation, _name)


def _count_bits(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.ctpop(values[0])


@_compiled(lambda word: word, _count_bits, types.Integer)
def count_bits(word: uint64) -> uint64:
    return uint64(int(word).bit_count())


def _trailing_zeros(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.cttz(values[0], cgutils.false_bit)


@_compiled(lambda word: word, _trailing_zeros, types.Integer)
def trailing_zeros(word: uint64) -> uint64:
    """The position of the lowest set bit of a word that is not 0."""
    return uint64((int(word) & -int(word)).bit_length() - 1)
