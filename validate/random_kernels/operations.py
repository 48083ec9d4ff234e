"""The expressions from which random kernels are made.

In a template, $u, $l, $f, $d, $h and $b stand for operands of the types in TYPES, $p for a
condition, and $n for a literal below 32. Approximate instructions are left out, and so are plain
floating-point products, which a compiler may or may not contract with a later sum.
"""

TYPES = {"u": "u32", "l": "u64", "f": "float", "d": "double", "h": "__half2", "b": "__nv_bfloat162"}


def each(template: str, choices: str) -> list[str]:
    """The template once for each of the choices, which take the place of its @."""
    return [template.replace("@", choice) for choice in choices.split()]


ROUNDINGS = "rn rz ru rd"
COMPARISONS = "< <= == != > >="

WORDS = [
    *each("$u @ $u", "+ - * & | ^"),
    *each("$u @ ($u & 31)", "<< >>"),
    *each("$u @ $n", "<< >>"),
    *each("$u @ divisor($u)", "/ %"),
    *each("int($u) @ divisor(int($u))", "/ %"),
    *each("$u @ ($n + 3)", "/ %"),
    *each("int($u) @ ($n + 2)", "/ %"),
    *each("@($u, $u)", "min max __umulhi __umul24 __uhadd __urhadd __vadd2 __vsub4 __vmaxu2"),
    *each("@(int($u), int($u))", "min max __mulhi __mul24 __hadd __rhadd"),
    *each("@($u)", "~ - __popc __clz __ffs __brev short"),
    *each("(@ char)($u)", "signed unsigned"),
    *each("@($u, $u, $u)", "__byte_perm __usad __dp4a carry_chain borrow_chain"),
    *each("__funnelshift_@($u, $u, $u)", "l r lc rc"),
    *each("@($l)", "u32 __popcll __clzll __ffsll"),
    *each("__float2int_@($f)", ROUNDINGS),
    *each("__float2uint_@($f)", "rn rz"),
    *each("__double2int_@($d)", "rn rz"),
    *each("__half2@_rz(__low2half($h))", "int uint short"),
    *each("bits($@)", "f h b"),
    "__dp4a(int($u), int($u), int($u & 0xffff))",
    "int($u) >> ($u & 31)",
    "abs(int($u) | 1)",
    "$u * $u + $u",
    "$u + $u + $u",
    "($u << $n) + $u",
    "($u & $u) | (~$u ^ $u)",
    "$u >> $n & 0xff",
    "$l >> 32",
    "$p ? $u : $u",
    "$p",
    "constants[$u % 8]",
    "variables[$u % 4]",
    "in[$u % kThreads]",
    "((const signed char*)in)[$u % 512]",
    "((const unsigned short*)in)[$u % 256]",
    "recurse($u % 5, $u)",
]

LONGS = [
    *each("$l @ $l", "+ - * & | ^"),
    *each("$l @ ($u & 63)", "<< >>"),
    *each("$l @ ($n + 17)", "<< >> /"),
    *each("$l @ divisor($l)", "/ %"),
    *each("i64($l) @ divisor(i64($l))", "/ %"),
    *each("@($l, $l)", "min max __umul64hi"),
    *each("@(i64($l), i64($l))", "min max __mul64hi"),
    *each("@($l)", "- ~ __brevll"),
    *each("__float2@($f)", "ll_rn ll_rz ull_rz"),
    *each("__double2@($d)", "ll_rd ll_rz ull_rn"),
    "i64($l) >> ($u & 63)",
    "u64($u) * $u + $l",
    "i64(int($u)) * int($u)",
    "int($u)",
    "join($u, $u)",
    "((unsigned __int128)$l * $l + $l) >> 61",
    "$p ? $l : $l",
    "call_with_record($l, $u, $u)",
]

FLOATS = [
    *each("$f @ $f", "+ -"),
    *each("__fadd_@($f, $f)", ROUNDINGS),
    *each("__fmul_@($f, $f)", ROUNDINGS),
    *each("__fmaf_@($f, $f, $f)", ROUNDINGS),
    *each("@($f, $f)", "fminf fmaxf __fdiv_rn"),
    *each("@($f)", "- fabsf floorf ceilf truncf rintf __saturatef __fsqrt_rn __frcp_rn"),
    *each("__int2float_@($u)", ROUNDINGS),
    *each("__double2float_@($d)", ROUNDINGS),
    *each("float(@)", "$u $l i64($l) short($u)"),
    *each("__@2float($h)", "low high"),
    *each("__@2float($b)", "low high"),
    "fmaf($f, -$f, $f)",
    "copysignf($f, as<float>($u))",
    "$p ? $f : $f",
]

DOUBLES = [
    *each("$d @ $d", "+ - /"),
    *each("__dadd_@($d, $d)", "rz ru"),
    *each("__dmul_@($d, $d)", "rn rd"),
    *each("@($d, $d)", "fmin fmax"),
    *each("@($d)", "- fabs floor rint trunc sqrt"),
    *each("double(@)", "$f $u int($u) $l i64($l)"),
    "fma($d, $d, $d)",
    "$p ? $d : $d",
]


def pairs(kind: str) -> list[str]:
    """What f16 and bf16 pairs have in common."""
    templates = [
        *each("__h@($x, $x)", "add2 sub2 mul2_rn min2 max2 min2_nan max2_nan gt2 leu2"),
        *each("__h@($x, $x, $x)", "fma2 fma2_relu"),
        *each("__@($x)", "hneg2 habs2 lowhigh2highlow"),
        "{__hadd($x.x, $x.y), __hmul_rn($x.y, $x.x)}",
        "{__hfma($x.y, $x.x, $x.y), __hmax($x.x, $x.x)}",
        "$p ? $x : $x",
    ]
    return [template.replace("$x", f"${kind}") for template in templates]


HALVES = [
    *pairs("h"),
    *each("{__float2half_@($f), __int2half_rn($u)}", ROUNDINGS),
    "__hadd2_sat($h, $h)",
    "__floats2half2_rn($f, $f)",
    "{__double2half($d), htrunc($h.y)}",
]

BFLOATS = [*pairs("b"), "__floats2bfloat162_rn($f, $f)", "{__float2bfloat16_rz($f), $b.x}"]

CONDITIONS = [
    *each("$u @ $u", COMPARISONS),
    *each("int($u) @ int($u)", "< >="),
    *each("$l @ $l", "< == >="),
    *each("i64($l) @ i64($l)", "<= >"),
    *each("$f @ $f", COMPARISONS),
    *each("$d @ $d", "< != >="),
    *each("@($f)", "isnan isinf"),
    *each("__h@($h.x, $h.y)", "lt geu"),
    *each("($u & 1) @ ($u < $u)", "&& || !="),
    "__hbgt2($h, $h)",
    "__hlt($b.y, $b.x)",
    "$u >> $n & 1",
    "t % 32 < $n",
]

EXPRESSIONS = {
    "u": WORDS,
    "l": LONGS,
    "f": FLOATS,
    "d": DOUBLES,
    "h": HALVES,
    "b": BFLOATS,
    "p": CONDITIONS,
}

# Words that the lanes of `members` compute together.
ACROSS_LANES = [
    *each("__@_sync(members, $p)", "ballot any all uni"),
    *each("__reduce_@_sync(members, $u)", "add min max and or xor"),
    *each("__reduce_@_sync(members, int($u))", "min max"),
    *each("__match_any_sync(members, $@ & 3)", "u l"),
    "__match_all_sync(members, $u >> 31, &same) + same",
    "__shfl_sync(members, $u, __ffs(members) - 1)",
]

# Words that a whole block computes together.
ACROSS_BLOCK = [
    *each("__shfl_@_sync(kAll, $u, $n)", "up down xor"),
    *each("__shfl_@_sync(kAll, $u, $n % 8, 8)", "up down xor"),
    *each("bits(__shfl_sync(kAll, $@, $u % 32))", "u l f d"),
    "__syncthreads_count($p)",
    *each("__syncthreads_@($p) != 0", "and or"),
    "__shfl_sync(kAll, $u, $u % 16, 16)",
]

# Updates of a shared word whose outcome does not depend on their order.
ATOMICS = [
    *each("atomic@(&tile[$u % kBlockThreads], $u)", "Add Sub Min Max And Or Xor"),
    "atomicMax((int*)&tile[$u % kBlockThreads], int($u))",
    "atomicAdd((u64*)tile + $u % 32, $l)",
    "atomicInc(&tile[$u % kBlockThreads], 1000)",
    "atomicCAS(&tile[threadIdx.x], $u, $u)",
]
