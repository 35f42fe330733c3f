/* WebAssembly's instructions, under the names that the translation gives them. Integers are unsigned.
 * Rust has checked for a division by 0 before it divides. */

#define LOAD(name, Type, Stored) \
    INLINE Type name(const u8 *at) { Stored value; memcpy(&value, at, sizeof value); return (Type)value; }
#define STORE(name, Type, Stored) \
    INLINE void name(u8 *at, Type value) { const Stored stored = (Stored)value; memcpy(at, &stored, sizeof stored); }
#define UNARY(name, Type, From, result) INLINE Type name(From a) { return (Type)(result); }
#define BINARY(name, Type, From, result) INLINE Type name(From a, From b) { return (Type)(result); }
#define REINTERPRET(name, Type, From) INLINE Type name(From a) { Type b; memcpy(&b, &a, sizeof b); return b; }

#define COMMON(N, Type) \
    LOAD(N##Load, Type, Type) STORE(N##Store, Type, Type) \
    BINARY(N##Add, Type, Type, a + b) BINARY(N##Sub, Type, Type, a - b) BINARY(N##Mul, Type, Type, a * b) \
    BINARY(N##Eq, u32, Type, a == b) BINARY(N##Ne, u32, Type, a != b)

#define ORDER(N, suffix, Type, As) \
    BINARY(N##Lt##suffix, u32, Type, (As)a < (As)b) BINARY(N##Le##suffix, u32, Type, (As)a <= (As)b) \
    BINARY(N##Gt##suffix, u32, Type, (As)a > (As)b) BINARY(N##Ge##suffix, u32, Type, (As)a >= (As)b) \
    BINARY(N##Div##suffix, Type, Type, (As)a / (As)b)

#define SIGNEDNESS(N, suffix, Type, As, Byte, Half) \
    ORDER(N, suffix, Type, As) \
    LOAD(N##Load8##suffix, Type, Byte) LOAD(N##Load16##suffix, Type, Half) \
    BINARY(N##Rem##suffix, Type, Type, (As)a % (As)b) \
    BINARY(N##Shr##suffix, Type, Type, (As)a >> b % (8 * sizeof a)) \
    UNARY(F32Convert##N##suffix, float, Type, (As)a) UNARY(F64Convert##N##suffix, double, Type, (As)a)

#define SATURATING(N, suffix, Type, As, least, most) \
    UNARY(N##TruncSatF64##suffix, Type, double, a != a ? 0 : a <= (double)least ? least : a >= (double)most ? most : (As)a) \
    UNARY(N##TruncSatF32##suffix, Type, float, N##TruncSatF64##suffix(a))

#define INTEGER(N, bits) \
    COMMON(N, u##bits) \
    SIGNEDNESS(N, S, u##bits, int##bits##_t, int8_t, int16_t) SIGNEDNESS(N, U, u##bits, u##bits, u8, uint16_t) \
    SATURATING(N, S, u##bits, int##bits##_t, INT##bits##_MIN, INT##bits##_MAX) \
    SATURATING(N, U, u##bits, u##bits, 0, UINT##bits##_MAX) \
    STORE(N##Store8, u##bits, u8) STORE(N##Store16, u##bits, uint16_t) \
    UNARY(N##Eqz, u32, u##bits, !a) \
    UNARY(N##Extend8S, u##bits, u##bits, (int8_t)a) UNARY(N##Extend16S, u##bits, u##bits, (int16_t)a) \
    UNARY(N##Popcnt, u##bits, u##bits, count_ones(a)) \
    UNARY(N##Ctz, u##bits, u##bits, count_ones((u##bits)(~a & (a - 1)))) \
    UNARY(N##Clz, u##bits, u##bits, bits - count_digits(a)) \
    BINARY(N##And, u##bits, u##bits, a & b) BINARY(N##Or, u##bits, u##bits, a | b) BINARY(N##Xor, u##bits, u##bits, a ^ b) \
    BINARY(N##Shl, u##bits, u##bits, a << b % bits) \
    BINARY(N##Rotl, u##bits, u##bits, a << b % bits | a >> (0 - b) % bits) \
    BINARY(N##Rotr, u##bits, u##bits, a >> b % bits | a << (0 - b) % bits)

/* Each of these functions of math.h is exact, so every C library gives the same bits. */
#define FLOAT(N, Type, f) \
    COMMON(N, Type) ORDER(N, , Type, Type) \
    UNARY(N##Neg, Type, Type, -a) UNARY(N##Abs, Type, Type, fabs##f(a)) UNARY(N##Sqrt, Type, Type, sqrt##f(a)) \
    UNARY(N##Ceil, Type, Type, ceil##f(a)) UNARY(N##Floor, Type, Type, floor##f(a)) \
    UNARY(N##Trunc, Type, Type, trunc##f(a)) UNARY(N##Nearest, Type, Type, nearbyint##f(a)) \
    BINARY(N##Copysign, Type, Type, copysign##f(a, b)) \
    BINARY(N##Min, Type, Type, a < b ? a : b < a ? b : a != b ? a + b : signbit(a) ? a : b) \
    BINARY(N##Max, Type, Type, a > b ? a : b > a ? b : a != b ? a + b : signbit(a) ? b : a)

INLINE u32 count_ones(u64 a) {
    a -= a >> 1 & 0x5555555555555555u;
    a = (a & 0x3333333333333333u) + (a >> 2 & 0x3333333333333333u);
    return (u32)(((a + (a >> 4)) & 0x0f0f0f0f0f0f0f0fu) * 0x0101010101010101u >> 56);
}

INLINE u32 count_digits(u64 a) {
    for (int shift = 1; shift < 64; shift *= 2) a |= a >> shift;
    return count_ones(a);
}

INTEGER(I32, 32)
INTEGER(I64, 64)
FLOAT(F32, float, f)
FLOAT(F64, double, )
LOAD(I64Load32S, u64, int32_t)
LOAD(I64Load32U, u64, u32)
STORE(I64Store32, u64, u32)
UNARY(I32WrapI64, u32, u64, a)
UNARY(I64ExtendI32U, u64, u32, a)
UNARY(I64ExtendI32S, u64, u32, (int32_t)a)
UNARY(I64Extend32S, u64, u64, (int32_t)a)
UNARY(F32DemoteF64, float, double, a)
UNARY(F64PromoteF32, double, float, a)
REINTERPRET(I32ReinterpretF32, u32, float)
REINTERPRET(I64ReinterpretF64, u64, double)
REINTERPRET(F32ReinterpretI32, float, u32)
REINTERPRET(F64ReinterpretI64, double, u64)
