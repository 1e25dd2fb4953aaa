"""The few C functions of an integer export. Each reads one record of constants, and moves the cursor past it.

Every intermediate result is cast before it can pass 16 bits, since that is all that an `int` may have.
"""

from string import Template

from neurogrow_plugins.exporters.c._text import CSource, quote, wrap
from neurogrow_plugins.exporters.integer._format import Format

_PREAMBLE = Template("""\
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
${by_halves}    return total + (wide)w * x;
${end}}""")

_BY_HALVES = """\
#if defined(__GNUC__) && defined(__AVR_HAVE_MUL__)
    /* A byte of x at a time, where the compiler would call a routine for 32 bits. */
    uint8_t sign;
    __asm__("mulsu %2, %A3\\n\\tsbc %1, %1\\n\\tadd %A0, r0\\n\\tadc %B0, r1\\n\\tadc %C0, %1\\n\\tadc %D0, %1\\n\\t"
            "muls %2, %B3\\n\\tsbc %1, %1\\n\\tadd %B0, r0\\n\\tadc %C0, r1\\n\\tadc %D0, %1\\n\\tclr r1"
            : "+&r"(total), "=&r"(sign) : "a"(w), "a"(x));
    return total;
#else
"""

_SUM = """\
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
return total;"""
_PRODUCT = "total = add_product(total, w, *v++);"
_SQUARE = """\
const value gap = (value)((add_product(0, w, *v++) >> $weight) - TAKE(value));
        total += (wide)gap * (value)(w < 0 ? -gap : gap);"""

_ENTRIES = """\
cursor p = *at;
wide total = TAKE(wide);
row += TAKE(place);
const place n = TAKE(place), gap = TAKE(place);
uint8_t width = TAKE(uint8_t);
const value gain = TAKE(uint8_t);
const cursor entries = p;
for (; width; width--, row++) {
    const ureading i = *row == MISSING ? (ureading)gap : (ureading)*row;
    if (i >= n) continue; /* as is a negative one */
    p = entries + sizeof(weight) * i;
    total = add_product(total, TAKE(weight), gain);
}
p = entries + sizeof(weight) * n;
total >>= TAKE(uint8_t);
*at = p;
return total;"""

_CURVE = """\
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
return (value)(height + (rise >> shift));"""

_NUMBER = """\
cursor p = *at;
const reading x = row[TAKE(place)], centre = TAKE(reading);
const ureading gap = (ureading)(x < centre ? (ureading)centre - (ureading)x : (ureading)x - (ureading)centre);
magnitude size = (magnitude)gap * TAKE(uvalue);
size >>= TAKE(uint8_t);
$gain
value limit = TAKE(value);
const value above = TAKE(value), filled = $filled;
*at = p;
if (x == MISSING) return filled;
if (x >= centre) limit = above;
size = $scaled;
if (size < (uvalue)limit) limit = (value)size;
return x < centre ? (value)-limit : limit;"""

_LOGARITHM = """\
uvalue whole = 0;
size += (magnitude)1 << $bits;
for (; size >= (magnitude)2 << $bits; size >>= 1) whole = (uvalue)(whole + ((uvalue)1 << $bits));
whole = (uvalue)(whole + (uvalue)$fraction((wide)size));
return (uvalue)(((wide)whole * gain + 128) >> 8);"""

_INPUTS = {
    "equals": (
        "Whether a reading is one number: column, number.",
        "const reading x = row[TAKE(place)];\nconst value y = x == TAKE(reading) ? ONE : 0;",
    ),
    "between": (
        "Whether a reading is in a range: column, least, greatest.",
        "const reading x = row[TAKE(place)], least = TAKE(reading), greatest = TAKE(reading);\n"
        "const value y = x >= least && x <= greatest ? ONE : 0;",
    ),
    "look_up": (
        "A value for each category: column, count, values.",
        "const reading x = row[TAKE(place)];\nconst place n = TAKE(place);\nconst cursor values = p;\nvalue y = 0;\n"
        "if (x >= 0 && (ureading)x < n) p += sizeof(value) * (ureading)x, y = TAKE(value);\n"
        "p = values + sizeof(value) * n;",
    ),
    "cycle": (
        "A function of a reading's phase: column, cycles for each unit in 64 fractional bits, value if missing, curve.",
        "const reading x = row[TAKE(place)];\n"
        "const uint64_t phase = (uint64_t)x * TAKE(uint64_t) + ((uint64_t)1 << 48);\n"
        "const value filled = TAKE(value), height = $curve(&p, (wide)(phase >> 49));\n"
        "const value y = x == MISSING ? filled : height;",
    ),
}

_BEST = """\
wide top = 0;
place best = 0;
for (place j = 0; j < n; j++) {
    const wide x = $field(at, v);
    if (!j || x $beats top) top = x, best = j;
}
return best;"""

_TREE = """\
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
        const wide x = $field(&p, v);
        if (!next || x $beats top) top = x, next = child;
    }
    if (!next) return;
    p = next;
}"""


class Kernels:
    """Each method defines a function or a table, unless it is there already, and returns its name."""

    def __init__(self, source: CSource, form: Format) -> None:
        self.source, self.form = source, form
        self._tables: dict[bytes, str] = {}

    def preamble(self, prefix: str) -> str:
        form, narrow = self.form, self.form.weight_bits == 8
        return _PREAMBLE.substitute(
            {kind: form.bits(kind) for kind in ("reading", "weight", "value", "wide", "place")},
            magnitude=2 * form.reading_bits,
            prefix=prefix,
            upper=prefix.upper(),
            one=form.one,
            by_halves=_BY_HALVES if narrow else "",
            end="#endif\n" if narrow else "",
        )

    def table(self, stem: str, records: list[tuple[str, bytes]]) -> str:
        """Each record stands under its title."""
        content = b"".join(record for _, record in records)
        if content not in self._tables:
            self._tables[content] = name = f"{stem}{len(self._tables) + 1}"
            parts = [(f"    /* {quote(title)} */\n" if title else "") + wrap(map(str, own)) for title, own in records]
            self.source.definitions.append(f"static const uint8_t {name}[] FLASH = {{\n{''.join(parts)}}};")
            self.source.tables.append(name)
            self.source.weight_bytes += len(content)
        return self._tables[content]

    def field(self, kind: str) -> str:
        """A neuron's field: a "sum", a "distance", a "curve" or a look-up's "entries"."""
        if kind == "entries":
            comment = (
                "The entries that readings name: bias, column, count, entry if missing, width, gain, entries, shift."
            )
            return self._define(kind, "wide {}(cursor *at, const reading *row)", _ENTRIES, comment)
        signature = "wide {}(cursor *at, const value *v)"
        if kind == "curve":
            body = f"cursor p = *at;\nconst value x = v[TAKE(place)];\n*at = p;\nreturn {self._curve()}(at, x);"
            return self._define("curve_of", signature, body, "A curve of one value: place, curve.")
        term = _PRODUCT if kind == "sum" else Template(_SQUARE).substitute(weight=self.form.weight_bits)
        comment = (
            f"A weighted {kind}: bias, first place, runs, 0, shift. A run is a byte of places to skip (high half)\n"
            f"   and to read (low half), then a weight{' and a centre' if kind == 'distance' else ''} for each."
        )
        return self._define(kind, signature, _SUM, comment, term=term)

    def function(self, title: str, curve: bytes) -> str:
        """A fixed function of a field."""
        body = f"cursor p = {self.table('shape', [(title, curve)])};\nreturn {self._curve()}(&p, x);"
        return self._define("function", "value {}(wide x)", body, f"The function {quote(title)}.")

    def logarithm(self, fraction: bytes, bits: int) -> str:
        signature, comment = "uvalue {}(magnitude size, uint8_t gain)", "log2(1 + size), times gain in 256ths."
        return self._define(
            "logarithm", signature, _LOGARITHM, comment, bits=bits, fraction=self.function("log2", fraction)
        )

    def number(self, logarithm: str | None, fills: bool) -> str:
        gain, filled = ", gain (0 for no logarithm)" if logarithm else "", ", value if missing" if fills else ""
        return self._define(
            "number",
            "value {}(cursor *at, const reading *row)",
            _NUMBER if logarithm else _NUMBER.replace("$gain\n", ""),
            f"A reading's distance from its centre: column, centre, factor, shift{gain}, two limits{filled}.",
            gain="const uint8_t gain = TAKE(uint8_t);",
            scaled=f"gain ? {logarithm}(size, gain) : (size + 1) >> 1" if logarithm else "(size + 1) >> 1",
            filled="TAKE(value)" if fills else "0",
        )

    def input(self, kind: str) -> str:
        comment, body = _INPUTS[kind]
        body, curve = f"cursor p = *at;\n{body}\n*at = p;\nreturn y;", self._curve() if "$curve" in body else ""
        return self._define(kind, "value {}(cursor *at, const reading *row)", body, comment, curve=curve)

    def best(self, kind: str) -> str:
        signature, comment = (
            "place {}(cursor *at, place n, const value *v)",
            "The first of n competitors that none beats.",
        )
        return self._define("best", signature, _BEST, comment, **self._contest(kind))

    def tree(self, kind: str) -> str:
        signature = "void {}(value *out, place n, cursor nodes, cursor p, const value *v)"
        comment = "Descends from the node p: count, (place, share) for each; count, (offset, field) for each child."
        return self._define("tree", signature, _TREE, comment, **self._contest(kind))

    def _contest(self, kind: str) -> dict[str, str]:
        return {"field": self.field(kind), "beats": "<" if kind == "distance" else ">"}

    def _curve(self) -> str:
        comment = (
            "A broken line, flat beyond its ends: first knot, its height, shift, count, (width, slope) for each piece."
        )
        return self._define("curve", "value {}(cursor *at, wide x)", _CURVE, comment)

    def _define(self, stem: str, signature: str, body: str, comment: str, **parts: object) -> str:
        return self.source.function(stem, signature, [Template(body).substitute(parts)], comment)
