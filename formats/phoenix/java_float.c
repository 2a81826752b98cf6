/* The digits that Java prints for a double or a float. They are part of index keys, so its habits matter.
 *
 * Before 19, it develops digits from the left until the prefix, or the prefix plus one, lies within half a unit in the
 * last place of the number. That is nearly the shortest form, but it differs in four ways:
 *  - a whole number below 2^63 is printed whole, less the digits that are beyond its precision;
 *  - the margin of a power of two is halved on both sides;
 *  - scientific notation gets at least two digits;
 *  - where its operands fit in an int or a long it uses those, and the test for the last digit can overflow. */
#include "formats/phoenix/types.h"

#include <float.h>
#include <gmp.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { FRACTION_BITS = 52, SCALED_DIGITS = 19, MAX_SMALL_POWER = 27 };
enum { MAX_FIVES = 343, POWER_LIMBS = 3, POINT_LIMBS = 18 /* room for 5^-MAX_FIVES after the point */ };

static_assert(GMP_NUMB_BITS == 64, "GMP's limbs are taken to be 64 bits wide");

/* `fraction` has its bit 52 set, which stands for 2^`exponent`. */
struct binary {
    uint64_t fraction;
    int exponent, precision;
};

/* The integer part of a number, and whether that is all of it. */
struct scaled {
    uint64_t floor;
    bool exact;
};

/* A prefix of the digits, and what Java makes of the rest. */
struct prefix {
    uint64_t digits;
    int length;
    bool low, high;   /* the prefix itself, and the prefix plus one, is near enough */
    int against_half; /* the sign of the rest less one half */
};

static uint64_t power_of_five(int exponent) {
    static const uint64_t SMALL[] = {1, 5, 25, 125, 625, 3125, 15625, 78125};
    static const uint64_t LARGE[] = {1, 390625, 152587890625, 59604644775390625};
    return SMALL[exponent & 7] * LARGE[exponent >> 3];
}

static uint64_t power_of_ten(int exponent) {
    return power_of_five(exponent) << exponent;
}

/* The first 192 bits of a power of five, rounded up. A product with 55 bits that is not a whole number lies much
 * further from one than that rounding can move it. */
struct power {
    mp_limb_t limbs[POWER_LIMBS];
    int twos; /* the power is about limbs * 2^twos */
};

static struct power powers[2 * MAX_FIVES + 1]; /* from 5^-MAX_FIVES */

/* Takes the leading bits of number * 2^twos, which has more limbs than a power. */
static struct power leading_bits(const mp_limb_t *number, mp_size_t count, int twos) {
    mp_limb_t top[POWER_LIMBS + 1];
    int spare = __builtin_clzll(number[count - 1]);
    mpn_copyi(top, number + count - (POWER_LIMBS + 1), POWER_LIMBS + 1);
    if (spare)
        mpn_lshift(top, top, POWER_LIMBS + 1, (unsigned)spare);
    struct power power = {.twos = twos + 64 * (int)(count - POWER_LIMBS) - spare};
    mpn_add_1(power.limbs, top + 1, POWER_LIMBS, 1);
    return power;
}

static void compute_powers(void) {
    mp_limb_t rising[2 * POINT_LIMBS] = {[POINT_LIMBS] = 1};
    mp_limb_t falling[POINT_LIMBS + 1] = {[POINT_LIMBS] = 1};
    mp_size_t rising_count = POINT_LIMBS + 1;
    mp_size_t falling_count = POINT_LIMBS + 1;
    for (int fives = 0; fives <= MAX_FIVES; fives++) {
        powers[MAX_FIVES + fives] = leading_bits(rising, rising_count, -64 * POINT_LIMBS);
        powers[MAX_FIVES - fives] = leading_bits(falling, falling_count, -64 * POINT_LIMBS);
        rising[rising_count] = mpn_mul_1(rising, rising, rising_count, 5);
        rising_count += rising[rising_count] != 0;
        mpn_divrem_1(falling, 0, falling, falling_count, 5);
        falling_count -= !falling[falling_count - 1];
    }
}

/* value * 5^fives * 2^twos, which is at least 2^55 and below 2^64. */
static inline struct scaled scale(uint64_t value, int fives, int twos) {
    const struct power *power = &powers[MAX_FIVES + fives];
    unsigned __int128 product = 0;
    for (int i = 0; i < POWER_LIMBS; i++)
        product = (product >> 64) + (unsigned __int128)value * power->limbs[i];
    bool fives_cancel = fives >= 0 || (-fives <= MAX_SMALL_POWER && value % power_of_five(-fives) == 0);
    return (struct scaled){(uint64_t)(product >> (-(twos + power->twos) - 64 * (POWER_LIMBS - 1))),
                           fives_cancel && __builtin_ctzll(value) >= -twos};
}

/* Java's operands: the number is numerator / denominator * 10^magnitude, give or take margin / denominator. */
struct operands {
    int width; /* 32 or 64; 0 if Java needs big integers, and the rest is unset */
    uint64_t numerator, denominator, margin;
};

static int bits_of_five_to(int exponent) {
    return !exponent ? 0 : exponent < MAX_SMALL_POWER ? 64 - __builtin_clzll(power_of_five(exponent)) : 3 * exponent;
}

static struct operands java_operands(struct binary number, int magnitude) {
    int spare_bits = __builtin_ctzll(number.fraction);
    int used_bits = FRACTION_BITS + 1 - spare_bits;
    int fives_above = MAX(0, -magnitude);
    int fives_below = MAX(0, magnitude);
    int twos_above = fives_above + number.exponent - (used_bits - 1);
    int twos_margin = fives_above + number.exponent - number.precision - (used_bits == 1);
    int common = MIN(MIN(twos_above, fives_below), twos_margin);
    int bits = MAX(used_bits + twos_above - common + bits_of_five_to(fives_above),
                   fives_below - common + 1 + bits_of_five_to(fives_below + 1));
    if (bits >= 64)
        return (struct operands){};
    return (struct operands){
        .width = bits < 32 ? 32 : 64,
        .numerator = (number.fraction >> spare_bits) * power_of_five(fives_above) << (twos_above - common),
        .denominator = power_of_five(fives_below) << (fives_below - common),
        .margin = power_of_five(fives_above) << (twos_margin - common),
    };
}

/* Drops `count` digits if a number so short still lies above `lower` and not above `upper`. */
static inline bool shorten(uint64_t *lower, uint64_t *upper, int *length, int least, int count, uint64_t unit) {
    if (*length - count < least || *upper / unit <= *lower / unit)
        return false;
    *lower /= unit;
    *upper /= unit;
    *length -= count;
    return true;
}

/* Where Java stops if nothing overflows. */
static struct prefix exact_prefix(struct binary number, int magnitude, bool upper_excluded) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compute_powers);
    int fives = SCALED_DIGITS - 1 - magnitude;
    int twos = number.exponent - FRACTION_BITS - 2 + fives;
    bool is_power_of_two = number.fraction == UINT64_C(1) << FRACTION_BITS;
    uint64_t margin = UINT64_C(1) << (FRACTION_BITS + 2 - number.precision - is_power_of_two);
    struct scaled value = scale(4 * number.fraction, fives, twos);
    struct scaled top = scale(4 * number.fraction + margin, fives, twos);
    uint64_t lower = scale(4 * number.fraction - margin, fives, twos).floor / 10;
    uint64_t upper = (top.floor - (top.exact && upper_excluded)) / 10;
    int length = SCALED_DIGITS - 1;
    int least = magnitude < -3 || magnitude >= 8 ? 2 : 1;
    if (shorten(&lower, &upper, &length, least, 1, 10)) {
        while (shorten(&lower, &upper, &length, least, 4, 10000))
            continue;
        shorten(&lower, &upper, &length, least, 2, 100);
        shorten(&lower, &upper, &length, least, 1, 10);
    }
    uint64_t unit = power_of_ten(SCALED_DIGITS - length);
    uint64_t digits = value.floor / unit;
    uint64_t rest = value.floor % unit;
    return (struct prefix){digits, length, digits > lower, digits < upper,
                           rest == unit / 2 ? !value.exact : COMPARE(rest, unit / 2)};
}

static int64_t wrapped(uint64_t value, int width) {
    return width == 32 ? (int32_t)value : (int64_t)value;
}

/* Repeats the last test in Java's own integers, and goes on as Java does if an overflow makes it fail. */
static void apply_overflow(struct prefix *prefix, struct operands java) {
    uint64_t power = power_of_ten(prefix->length - 1);
    uint64_t rest = 10 * (java.numerator * power - prefix->digits * java.denominator);
    uint64_t margin = 10 * java.margin * power;
    uint64_t whole = 10 * java.denominator;
    for (;; margin *= 10, prefix->length++) {
        bool lost = wrapped(margin, java.width) <= 0;
        prefix->low = lost || (int64_t)rest < wrapped(margin, java.width);
        prefix->high = lost || wrapped(rest + margin, java.width) > (int64_t)whole;
        if (prefix->low || prefix->high)
            break;
        prefix->digits = prefix->digits * 10 + rest / java.denominator;
        rest = 10 * (rest % java.denominator);
    }
    prefix->against_half = COMPARE(2 * rest, whole);
}

static struct java_digits whole_number(struct binary number) {
    int shift = number.exponent - FRACTION_BITS;
    uint64_t value = shift >= 0 ? number.fraction << shift : number.fraction >> -shift;
    int noise_bits = number.exponent - number.precision - 1;
    if (noise_bits < 4)
        return (struct java_digits){value, 0};
    int noise_digits = noise_bits * 1233 >> 12; /* times log10(2) */
    uint64_t unit = power_of_ten(noise_digits);
    return (struct java_digits){(value + unit / 2) / unit, noise_digits};
}

/* Java's estimate of floor(log10), from a tangent of the logarithm. It may be one too high. */
static int estimate_magnitude(struct binary number) {
    double mantissa = (double)(int64_t)number.fraction * 0x1p-52;
    double estimate = (mantissa - 1.5) * 0.289529654 + 0.176091259 + number.exponent * 0.301029995663981;
    return (int)estimate - (estimate < (int)estimate);
}

static struct java_digits develop(struct binary number) {
    if (number.exponent <= 62 && FRACTION_BITS - __builtin_ctzll(number.fraction) <= number.exponent)
        return whole_number(number);
    int magnitude = estimate_magnitude(number);
    struct operands java = java_operands(number, magnitude);
    struct prefix prefix = exact_prefix(number, magnitude, java.width);
    if (java.width)
        apply_overflow(&prefix, java);
    bool nearer_above = prefix.against_half ? prefix.against_half > 0 : prefix.digits & 1;
    bool up = prefix.high && (!prefix.low || nearer_above);
    return (struct java_digits){prefix.digits + up, magnitude + 1 - prefix.length};
}

/* The normal numbers of a type. */
struct real_format {
    int precision, least_exponent;
};

static constexpr struct real_format DOUBLE = {53, -1022};
static constexpr struct real_format FLOAT = {24, -126};

static inline struct java_digits digits_before_19(double magnitude, struct real_format format) {
    union {
        double value;
        uint64_t bits;
    } number = {magnitude};
    const uint64_t hidden = UINT64_C(1) << FRACTION_BITS;
    int stored_exponent = (int)(number.bits >> FRACTION_BITS);
    uint64_t fraction = (number.bits & (hidden - 1)) | (stored_exponent ? hidden : 0);
    int shift = __builtin_clzll(fraction) - (63 - FRACTION_BITS);
    int exponent = MAX(stored_exponent, 1) - 1023 - shift;
    return develop(
        (struct binary){fraction << shift, exponent, format.precision - MAX(0, format.least_exponent - exponent)});
}

static struct java_digits trimmed(struct java_digits number) {
    for (; number.integer && number.integer % 10 == 0; number.integer /= 10)
        number.exponent++;
    return number;
}

static int count_digits(uint64_t integer) {
    int count = 0;
    for (; integer; integer /= 10)
        count++;
    return count;
}

static bool reads_back(struct java_digits digits, double magnitude, struct real_format format) {
    char text[32];
    (void)snprintf(text, sizeof text, "%" PRIu64 "e%d", digits.integer, digits.exponent);
    return (format.precision == FLOAT.precision ? strtof(text, nullptr) : strtod(text, nullptr)) == magnitude;
}

/* The nearest decimal of this length that reads back, or zero. A power of two has more room above it than below. */
static struct java_digits nearest_of_length(double magnitude, struct real_format format, int length) {
    char text[32], *end;
    (void)snprintf(text, sizeof text, "%.*e", length - 1, magnitude);
    text[1] = text[0];
    struct java_digits digits = {.integer = strtoull(text + 1, &end, 10)};
    digits.exponent = (int)strtol(end + 1, nullptr, 10) - (length - 1);
    for (int step = 0; step < 2; step++, digits.integer++) {
        if (reads_back(digits, magnitude, format))
            return digits;
    }
    return (struct java_digits){};
}

/* From 19, Java prints the fewest digits that read back, but at least two. `guess` is about as long. */
static struct java_digits digits_from_19(double magnitude, struct real_format format, struct java_digits guess) {
    int length = MIN(MAX(count_digits(guess.integer), 2), DBL_DECIMAL_DIG);
    struct java_digits best;
    while (!(best = nearest_of_length(magnitude, format, length)).integer)
        length++;
    for (struct java_digits shorter; --length >= 2 && (shorter = nearest_of_length(magnitude, format, length)).integer;)
        best = shorter;
    return trimmed(best);
}

static inline bool digits_of(double value, struct real_format format, enum jdk jdk, struct java_digits *digits) {
    *digits = (struct java_digits){};
    if (!isfinite(value) || value == 0)
        return value == 0;
    *digits = digits_before_19(fabs(value), format);
    if (jdk == JDK_BEFORE_19)
        return true;
    struct java_digits before = trimmed(*digits);
    *digits = digits_from_19(fabs(value), format, before);
    return jdk == JDK_FROM_19 || (before.integer == digits->integer && before.exponent == digits->exponent);
}

bool java_double_number(double value, enum jdk jdk, struct java_digits *digits) {
    return digits_of(value, DOUBLE, jdk, digits);
}

static bool spell(double value, struct real_format format, enum jdk jdk, struct phoenix_decimal *digits) {
    struct java_digits number;
    bool known = digits_of(value, format, jdk, &number);
    number = trimmed(number);
    *digits = (struct phoenix_decimal){
        .negative = value < 0, .exponent = number.exponent, .count = count_digits(number.integer)};
    for (int at = digits->count; at--; number.integer /= 10)
        digits->digits[at] = (char)('0' + number.integer % 10);
    return known;
}

bool java_double_digits(double value, enum jdk jdk, struct phoenix_decimal *digits) {
    return spell(value, DOUBLE, jdk, digits);
}

static bool print_number(struct buffer *text, double value, struct real_format format, enum jdk jdk) {
    if (signbit(value) && !isnan(value))
        buffer_add_byte(text, '-');
    if (!isfinite(value)) {
        buffer_add(text, isnan(value) ? BYTES("NaN") : BYTES("Infinity"));
        return true;
    }
    struct phoenix_decimal digits;
    bool known = spell(fabs(value), format, jdk, &digits);
    int magnitude = digits.count + digits.exponent - 1;
    bool scientific = magnitude < -3 || magnitude >= 7;
    digits.exponent -= scientific ? magnitude : 0;
    phoenix_print_decimal(text, &digits);
    if (digits.exponent >= 0)
        buffer_add(text, BYTES(".0"));
    if (scientific)
        buffer_printf(text, "E%d", magnitude);
    return known;
}

bool java_print_double(struct buffer *text, double value, enum jdk jdk) {
    return print_number(text, value, DOUBLE, jdk);
}

bool java_print_float(struct buffer *text, float value, enum jdk jdk) {
    return print_number(text, value, FLOAT, jdk);
}
