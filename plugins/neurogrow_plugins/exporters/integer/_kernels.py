"""The C of an integer export. Each function reads one record of constants, and moves the cursor past it.

Every intermediate result is cast before it can pass 16 bits, since that is all that an `int` may have.
"""

from collections.abc import Sequence
from string import Template

from neurogrow_plugins.exporters.c._text import CSource, quote, wrap
from neurogrow_plugins.exporters.integer._format import Format

_PREAMBLE = """\
typedef ${prefix}_reading reading;
typedef uint${reading}_t ureading;
typedef int${weight}_t weight;
typedef int${value}_t value;
typedef uint${value}_t uvalue;
typedef int${wide}_t wide;
typedef uint${magnitude}_t magnitude;
typedef uint${place}_t place;
typedef const uint8_t *cursor;
typedef char right_shifts_must_keep_the_sign[-3 >> 1 == -2 ? 1 : -1];
#define MISSING ${upper}_MISSING
#define ONE ${one}

/* Constants are bytes, low byte first. TAKE reads the next number at the cursor p. An AVR keeps them in flash. */
#if defined(__GNUC__) && defined(__AVR_HAVE_LPMX__)
#define FLASH __attribute__((progmem))
#define INLINE static inline __attribute__((always_inline, unused))
INLINE uint8_t take8(cursor *p) { uint8_t x; __asm__("lpm %0, Z+" : "=r"(x), "+z"(*p)); return x; }
INLINE uint16_t take16(cursor *p) { uint16_t x; __asm__("lpm %A0, Z+\\n\\tlpm %B0, Z+" : "=r"(x), "+z"(*p)); return x; }
INLINE uint32_t take32(cursor *p) {
    uint32_t x;
    __asm__("lpm %A0, Z+\\n\\tlpm %B0, Z+\\n\\tlpm %C0, Z+\\n\\tlpm %D0, Z+" : "=r"(x), "+z"(*p));
    return x;
}
#else
#define FLASH
#define INLINE static inline
INLINE uint8_t take8(cursor *p) { return *(*p)++; }
INLINE uint16_t take16(cursor *p) { *p += 2; return (uint16_t)((*p)[-2] | (unsigned)(*p)[-1] << 8); }
INLINE uint32_t take32(cursor *p) { const uint32_t low = take16(p); return low | (uint32_t)take16(p) << 16; }
#endif
INLINE uint64_t take64(cursor *p) { const uint64_t low = take32(p); return low | (uint64_t)take32(p) << 32; }
#define TAKE(type) (sizeof(type) == 1 ? (type)take8(&p) : sizeof(type) == 2 ? (type)take16(&p) : \\
                    sizeof(type) == 4 ? (type)take32(&p) : (type)take64(&p))

/* total + w * x */
INLINE wide add_product(wide total, weight w, value x) {
#if $weight == 8 && defined(__GNUC__) && defined(__AVR_HAVE_MUL__)
    /* A byte of x at a time, where the compiler would call a routine for 32 bits. */
    uint8_t sign;
    __asm__("mulsu %2, %A3\\n\\tsbc %1, %1\\n\\tadd %A0, r0\\n\\tadc %B0, r1\\n\\tadc %C0, %1\\n\\tadc %D0, %1\\n\\t"
            "muls %2, %B3\\n\\tsbc %1, %1\\n\\tadd %B0, r0\\n\\tadc %C0, r1\\n\\tadc %D0, %1\\n\\tclr r1"
            : "+&r"(total), "=&r"(sign) : "a"(w), "a"(x));
    return total;
#else
    return total + (wide)w * x;
#endif
}"""

_FIELDS = """\
/* A broken line, flat beyond its ends: first knot, its height, shift, count, (width, slope) for each piece. */
static value line(cursor *at, wide x) {
    cursor p = *at;
    const value first = TAKE(value), height = TAKE(value);
    const uint8_t shift = TAKE(uint8_t);
    place n = TAKE(place);
    wide rise = 0;
    x -= first;
    uvalue rest = (uvalue)x;
    if (x >> 8 * sizeof(value)) rest = x < 0 ? 0 : (uvalue)-1;
    *at = p + 2 * sizeof(value) * n;
    for (; n && rest; n--) {
        uvalue width = TAKE(uvalue);
        if (width > rest) width = rest;
        rest = (uvalue)(rest - width);
        rise += (wide)TAKE(value) * width;
    }
    return (value)(height + (rise >> shift));
}

/* A curve of one value: place, line. */
static wide curve(cursor *at, const value *v) {
    cursor p = *at;
    const value x = v[TAKE(place)];
    *at = p;
    return line(at, x);
}

/* The entries that readings name: bias, column, count, entry if missing, width, gain, entries, shift. */
static wide entries(cursor *at, const reading *row) {
    cursor p = *at;
    wide total = TAKE(wide);
    row += TAKE(place);
    const place n = TAKE(place), gap = TAKE(place);
    uint8_t width = TAKE(uint8_t);
    const value gain = TAKE(uint8_t);
    const cursor first = p;
    for (; width; width--, row++) {
        const ureading i = *row == MISSING ? (ureading)gap : (ureading)*row;
        if (i >= n) continue; /* as is a negative one */
        p = first + sizeof(weight) * i;
        total = add_product(total, TAKE(weight), gain);
    }
    p = first + sizeof(weight) * n;
    total >>= TAKE(uint8_t);
    *at = p;
    return total;
}"""

_TERMS = """\
/* A weighted $kind: bias, first place, runs, 0, shift. A run is a byte of places to skip (high half)
   and to read (low half), then $constants for each. */
static wide $kind(cursor *at, const value *v) {
    cursor p = *at;
    wide total = TAKE(wide);
    uint8_t run;
    v += TAKE(place);
    while ((run = TAKE(uint8_t)) != 0) {
        v += (uint8_t)(run >> 4);
        while (run-- & 15) {
            const weight w = TAKE(weight);
            $term
        }
    }
    total >>= TAKE(uint8_t);
    *at = p;
    return total;
}

/* The first of n competitors that none beats. */
static place best_$kind(cursor *at, place n, const value *v) {
    wide top = 0;
    place best = 0;
    for (place j = 0; j < n; j++) {
        const wide x = $kind(at, v);
        if (!j || x $beats top) top = x, best = j;
    }
    return best;
}

/* Descends from the node p: count, (place, share) for each; count, (offset, field) for each child. */
static void tree_by_$kind(value *out, place n, cursor nodes, cursor p, const value *v) {
    place j;
    for (j = 0; j < n; j++) out[j] = 0;
    for (;;) {
        cursor next = 0;
        wide top = 0;
        for (j = TAKE(place); j; j--) {
            value *share = out + TAKE(place);
            *share = (value)(*share + TAKE(value));
        }
        for (j = TAKE(place); j; j--) {
            const cursor child = nodes + TAKE(uint32_t);
            const wide x = $kind(&p, v);
            if (!next || x $beats top) top = x, next = child;
        }
        if (!next) return;
        p = next;
    }
}"""
_PRODUCT = "total = add_product(total, w, *v++);"
_SQUARE = """const value gap = (value)((add_product(0, w, *v++) >> 8 * sizeof(weight)) - TAKE(value));
            total += (wide)gap * (value)(w < 0 ? -gap : gap);"""

_INPUTS = """\
/* log2(1 + size), times gain in 256ths. */
static uvalue logarithm(magnitude size, uint8_t gain) {
    cursor p = $log2;
    uvalue whole = 0;
    size += (magnitude)1 << $bits;
    for (; size >= (magnitude)2 << $bits; size >>= 1) whole = (uvalue)(whole + ((uvalue)1 << $bits));
    whole = (uvalue)(whole + (uvalue)line(&p, (wide)size));
    return (uvalue)(((wide)whole * gain + 128) >> 8);
}

/* A reading's distance from its centre: column, centre, factor, shift, gain (0 for no logarithm), two limits, value if
   missing. The gain and the last are stored only if some column needs them. */
static value number(cursor *at, const reading *row) {
    cursor p = *at;
    const reading x = row[TAKE(place)], centre = TAKE(reading);
    const ureading gap = (ureading)(x < centre ? (ureading)centre - (ureading)x : (ureading)x - (ureading)centre);
    magnitude size = (magnitude)gap * TAKE(uvalue);
    size >>= TAKE(uint8_t);
    const uint8_t gain = $gain;
    value limit = TAKE(value);
    const value above = TAKE(value), filled = $filled;
    *at = p;
    if (x == MISSING) return filled;
    if (x >= centre) limit = above;
    size = gain ? $logarithm : (size + 1) >> 1;
    if (size < (uvalue)limit) limit = (value)size;
    return x < centre ? (value)-limit : limit;
}

/* Whether a reading is one number: column, number. */
static value equals(cursor *at, const reading *row) {
    cursor p = *at;
    const reading x = row[TAKE(place)], wanted = TAKE(reading);
    *at = p;
    return x == wanted ? ONE : 0;
}

/* Whether a reading is in a range: column, least, greatest. */
static value between(cursor *at, const reading *row) {
    cursor p = *at;
    const reading x = row[TAKE(place)], least = TAKE(reading), greatest = TAKE(reading);
    *at = p;
    return x >= least && x <= greatest ? ONE : 0;
}

/* A value for each category: column, count, values. */
static value look_up(cursor *at, const reading *row) {
    cursor p = *at;
    const reading x = row[TAKE(place)];
    const place n = TAKE(place);
    *at = p + sizeof(value) * n;
    if (x < 0 || (ureading)x >= n) return 0;
    p += sizeof(value) * (ureading)x;
    return TAKE(value);
}

/* A function of a reading's phase: column, cycles for each unit in 64 fractional bits, value if missing, line. */
static value cycle(cursor *at, const reading *row) {
    cursor p = *at;
    const reading x = row[TAKE(place)];
    const uint64_t phase = (uint64_t)x * TAKE(uint64_t) + ((uint64_t)1 << 48);
    const value filled = TAKE(value), height = line(&p, (wide)(phase >> 49));
    *at = p;
    return x == MISSING ? filled : height;
}"""


def preamble(form: Format, prefix: str) -> str:
    bits = {kind: form.bits(kind) for kind in ("reading", "weight", "value", "wide", "place")}
    names = {"prefix": prefix, "upper": prefix.upper()}
    return Template(_PREAMBLE).substitute(bits | names, magnitude=2 * form.reading_bits, one=form.one)


def library(form: Format, log2: str | None, fills: bool) -> str:
    """`log2` is the table of a logarithm's fraction, if a number needs it; `fills` is whether one has a fill value."""
    sums = Template(_TERMS).substitute(kind="sum", constants="a weight", term=_PRODUCT, beats=">")
    distances = Template(_TERMS).substitute(kind="distance", constants="a weight and a centre", term=_SQUARE, beats="<")
    gain, logarithm = ("TAKE(uint8_t)", "logarithm(size, gain)") if log2 else (0, 0)
    filled = "TAKE(value)" if fills else 0
    inputs = Template(_INPUTS).substitute(log2=log2, bits=form.log_bits, gain=gain, logarithm=logarithm, filled=filled)
    return "\n\n".join([_FIELDS, sums, distances, inputs])


def define_records(source: CSource, stem: str, records: Sequence[tuple[str, bytes]]) -> str:
    """The name of a table of these records, each under its title."""
    parts = [(f"    /* {quote(title)} */\n" if title else "") + wrap(map(str, own)) for title, own in records if own]
    return source.array(stem, "uint8_t {}[]", "".join(parts), sum(len(own) for _, own in records))
