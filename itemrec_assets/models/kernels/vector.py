"""A float32 vector that lives in registers, for use inside kernels.

Its width is part of its type, and a multiple of 16. `+ - * /` work lane by lane, with a vector of
the same width or with a number, and `a * b + c` fuses. Everything here is generic LLVM IR, which
LLVM maps on to AVX-512, AVX2 or Neon.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
FLOAT, INT = ir.FloatType(), ir.IntType(32)
PIECE, INTS = ir.VectorType(FLOAT, LANES), ir.VectorType(INT, LANES)
FUSE = ("contract",)


def wide_registers() -> bool:
    """AVX-512 has 32 registers of 16 lanes. AVX2 and Neon have room for 8 such vectors."""
    features = config.CPU_FEATURES
    return "+avx512bw" in (
        binding.get_host_cpu_features().flatten() if features is None else features
    )


class Vector(types.Type):
    def __init__(self, width: int) -> None:
        self.width, self.pieces = width, width // LANES
        super().__init__(f"Vector{width}")


@register_model(Vector)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.ArrayType(PIECE, kind.pieces))


def split(builder: Any, vector: Any) -> list[Any]:
    return [builder.extract_value(vector, i) for i in range(vector.type.count)]


def shuffle(builder: Any, a: Any, b: Any, lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(INT, len(lanes))(list(lanes)))


def even_and_odd(builder: Any, a: Any, b: Any) -> list[Any]:
    """Those lanes of a and b, laid end to end."""
    return [shuffle(builder, a, b, range(start, 2 * LANES, 2)) for start in (0, 1)]


def broadcast(builder: Any, number: Any) -> Any:
    first = builder.insert_element(ir.VectorType(number.type, LANES)(None), number, INT(0))
    return shuffle(builder, first, first, [0] * LANES)


def constant(number: float) -> Any:
    return PIECE([number] * LANES)


def call(builder: Any, name: str, piece: Any) -> Any:
    kind = ir.FunctionType(PIECE, [PIECE])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, [piece])


def tree(combine: Callable[[Any, Any], Any], values: list[Any]) -> Any:
    if len(values) == 1:
        return values[0]
    half = len(values) // 2
    return combine(tree(combine, values[:half]), tree(combine, values[half:]))


def lanewise(function: Any, arity: int, emit: Callable[..., Any]) -> None:
    """Teach `function` to take vectors, mixed with numbers; `emit` handles 16 lanes."""

    def result(*kinds: Any) -> Vector | None:
        vectors = {kind for kind in kinds if not isinstance(kind, types.Number)}
        only = vectors.pop() if len(vectors) == 1 else None
        return only if isinstance(only, Vector) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = [
            split(builder, value)
            if isinstance(kind, Vector)
            else [broadcast(builder, context.cast(builder, value, kind, types.float32))]
            * signature.return_type.pieces
            for kind, value in zip(signature.args, values, strict=True)
        ]
        pieces = [emit(builder, *each) for each in zip(*operands, strict=True)]
        return cgutils.pack_array(builder, pieces)

    if arity == 1:
        type_callable(function)(lambda _: lambda a: result(a))
        lower_builtin(function, Vector)(lower)
    else:
        type_callable(function)(lambda _: lambda a, b: result(a, b))
        for kinds in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
            lower_builtin(function, *kinds)(lower)


def arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=FUSE)


def choose(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def polynomial(builder: Any, x: Any, coefficients: Sequence[float]) -> Any:
    value = constant(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        value = builder.fadd(builder.fmul(value, x, flags=FUSE), constant(coefficient), flags=FUSE)
    return value


def emit_exp(builder: Any, x: Any) -> Any:
    """e^x = 2^n e^r with |r| <= ln(2) / 2. Saturates at |x| = 60, far from denormal numbers."""
    x = choose("<")(builder, choose(">")(builder, x, constant(-60.0)), constant(60.0))
    n = call(builder, "rint", builder.fmul(x, constant(1 / math.log(2))))
    r = builder.fsub(x, builder.fmul(n, constant(math.log(2)), flags=FUSE), flags=FUSE)
    exponent = builder.add(builder.fptosi(n, INTS), INTS([127] * LANES))
    power = builder.bitcast(builder.shl(exponent, INTS([23] * LANES)), PIECE)
    return builder.fmul(power, polynomial(builder, r, [1 / math.factorial(k) for k in range(7)]))


def emit_log(builder: Any, x: Any) -> Any:
    """ln x = n ln 2 + 2 artanh((m - 1) / (m + 1)) with m near 1, for positive normal x."""
    bits, shift = builder.bitcast(x, INTS), INTS([23] * LANES)
    n = builder.ashr(builder.sub(bits, INTS([0x3F3504F3] * LANES)), shift)  # the bits of sqrt(1/2)
    m = builder.bitcast(builder.sub(bits, builder.shl(n, shift)), PIECE)
    z = builder.fdiv(builder.fsub(m, constant(1.0)), builder.fadd(m, constant(1.0)))
    series = builder.fmul(z, polynomial(builder, builder.fmul(z, z), [2.0, 2 / 3, 2 / 5, 2 / 7]))
    return builder.fadd(builder.fmul(builder.sitofp(n, PIECE), constant(math.log(2))), series)


add, multiply = arithmetic("fadd"), arithmetic("fmul")
for name in "add", "sub", "mul":
    lanewise(getattr(operator, name), 2, arithmetic(f"f{name}"))
    lanewise(getattr(operator, f"i{name}"), 2, arithmetic(f"f{name}"))
lanewise(operator.truediv, 2, arithmetic("fdiv"))
lanewise(operator.neg, 1, lambda builder, a: builder.fneg(a))
lanewise(max, 2, choose(">"))
lanewise(min, 2, choose("<"))
lanewise(math.sqrt, 1, lambda builder, a: call(builder, "sqrt", a))
lanewise(math.exp, 1, emit_exp)
lanewise(math.log, 1, emit_log)


def sum_of_lanes(builder: Any, piece: Any) -> Any:
    while (half := piece.type.count // 2) > 0:
        low, high = (shuffle(builder, piece, piece, range(s, s + half)) for s in (0, half))
        piece = add(builder, low, high)
    return builder.extract_element(piece, INT(0))


def sum_of_products(builder: Any, a: Any, b: Any) -> Any:
    """Two chains of fused multiply-adds, so that one runs while the other waits."""
    chains: list[Any] = []
    for x, y in zip(split(builder, a), split(builder, b), strict=True):
        product = multiply(builder, x, y)
        chains.append(add(builder, chains.pop(0), product) if len(chains) == 2 else product)
    return tree(lambda x, y: add(builder, x, y), chains)


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """splat(x): 16 lanes of x."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = context.cast(builder, values[0], number, types.float32)
        return cgutils.pack_array(builder, [broadcast(builder, value)])

    return Vector(LANES)(number), emit


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """total(v): the sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pieces = split(builder, values[0])
        return sum_of_lanes(builder, tree(lambda a, b: add(builder, a, b), pieces))

    return types.float32(vector), emit


@intrinsic
def dot(_: Any, a: Any, b: Any) -> Any:
    """dot(a, b): the inner product."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return sum_of_lanes(builder, sum_of_products(builder, *values))

    return types.float32(a, a), emit


@intrinsic
def partial_dot(_: Any, a: Any, b: Any) -> Any:
    """partial_dot(a, b): 16 lanes whose total is the inner product. See `rows.totals`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.pack_array(builder, [sum_of_products(builder, *values)])

    return Vector(LANES)(a, a), emit


@intrinsic
def with_tail(_: Any, vector: Any, tail: Any) -> Any:
    """with_tail(v, (x, y, ...)): v with these numbers, at most 16, in its last lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        *pieces, last = split(builder, values[0])
        for i, number in enumerate(cgutils.unpack_tuple(builder, values[1])):
            number = context.cast(builder, number, tail[i], types.float32)
            last = builder.insert_element(last, number, INT(LANES - len(tail) + i))
        return cgutils.pack_array(builder, [*pieces, last])

    return vector(vector, tail), emit
