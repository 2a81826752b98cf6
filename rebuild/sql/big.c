#include "rebuild/sql/big.h"

#include "formats/base/memory.h"

#include <pthread.h>
#include <stdlib.h>

static void *reallocate(void *old, size_t, size_t size) {
    return memory_resize(old, size, 1);
}

static void *allocate(size_t size) {
    return memory_resize(nullptr, size, 1);
}

/* GMP would abort when memory runs out. */
static void route_allocations(void) {
    mp_set_memory_functions(allocate, reallocate, nullptr);
}

void big_init(struct big *big) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, route_allocations);
    mpz_inits(big->digits, big->spare, nullptr);
}

void big_free(struct big *big) {
    mpz_clears(big->digits, big->spare, nullptr);
}

void big_set(struct big *big, const struct phoenix_decimal *value) {
    mpz_set_ui(big->digits, 0);
    for (int at = 0; at < value->count;) {
        unsigned long chunk = 0, factor = 1;
        for (int end = MIN(at + 18, value->count); at < end; at++, factor *= 10)
            chunk = chunk * 10 + (unsigned long)(value->digits[at] - '0');
        mpz_mul_ui(big->digits, big->digits, factor);
        mpz_add_ui(big->digits, big->digits, chunk);
    }
    if (value->negative)
        mpz_neg(big->digits, big->digits);
    big->exponent = value->count ? value->exponent : 0;
}

void big_set_integer(struct big *big, int64_t value) {
    mpz_set_si(big->digits, value);
    big->exponent = 0;
}

static mpz_srcptr power_of_ten(struct big *big, int exponent) {
    mpz_ui_pow_ui(big->spare, 10, (unsigned long)exponent);
    return big->spare;
}

static void lower_exponent(struct big *big, int exponent) {
    if (big->exponent <= exponent)
        return;
    mpz_mul(big->digits, big->digits, power_of_ten(big, big->exponent - exponent));
    big->exponent = exponent;
}

void big_round(struct big *big, int scale, enum rounding rounding) {
    int dropped = -scale - big->exponent;
    if (dropped <= 0)
        return;
    if (rounding == ROUND_HALF_UP) {
        if (mpz_sgn(big->digits) < 0)
            mpz_submul_ui(big->digits, power_of_ten(big, dropped - 1), 5);
        else
            mpz_addmul_ui(big->digits, power_of_ten(big, dropped - 1), 5);
    }
    if (rounding == ROUND_FLOOR)
        mpz_fdiv_q(big->digits, big->digits, power_of_ten(big, dropped));
    else if (rounding == ROUND_CEILING)
        mpz_cdiv_q(big->digits, big->digits, power_of_ten(big, dropped));
    else
        mpz_tdiv_q(big->digits, big->digits, power_of_ten(big, dropped));
    big->exponent = -scale;
}

/* Exact, or one too many. */
static int estimate_digits(const struct big *big) {
    return (int)mpz_sizeinbase(big->digits, 10);
}

void big_get(struct big *big, struct phoenix_decimal *value) {
    big_round(big, DECIMAL_MAX_DIGITS - estimate_digits(big) - big->exponent, ROUND_DOWN);
    *value = (struct phoenix_decimal){.negative = mpz_sgn(big->digits) < 0};
    if (!mpz_sgn(big->digits))
        return;
    char text[DECIMAL_MAX_DIGITS + 4];
    struct bytes digits = bytes_after(bytes_of(mpz_get_str(text, 10, big->digits)), value->negative);
    bytes_copy((uint8_t *)value->digits, digits);
    value->count = (int)digits.size;
    value->exponent = big->exponent;
}

int64_t big_take_whole(struct big *big) {
    lower_exponent(big, 0);
    mpz_tdiv_qr(big->spare, big->digits, big->digits, power_of_ten(big, -big->exponent));
    uint64_t low = mpz_get_ui(big->spare);
    return (int64_t)(mpz_sgn(big->spare) < 0 ? -low : low);
}

void big_add(struct big *big, struct big *other, bool subtract) {
    lower_exponent(big, other->exponent);
    lower_exponent(other, big->exponent);
    (subtract ? mpz_sub : mpz_add)(big->digits, big->digits, other->digits);
}

void big_multiply(struct big *big, const struct big *other) {
    mpz_mul(big->digits, big->digits, other->digits);
    big->exponent += other->exponent;
}

void big_multiply_integer(struct big *big, int64_t factor) {
    mpz_mul_si(big->digits, big->digits, factor);
}

void big_divide(struct big *big, const struct big *divisor) {
    int extra = DECIMAL_PRECISION + 3 + estimate_digits(divisor) - estimate_digits(big);
    lower_exponent(big, big->exponent - MAX(extra, 0));
    mpz_tdiv_q(big->digits, big->digits, divisor->digits);
    big->exponent -= divisor->exponent;
    int count = estimate_digits(big);
    count -= mpz_cmpabs(big->digits, power_of_ten(big, count - 1)) < 0;
    big_round(big, DECIMAL_PRECISION - count - big->exponent, ROUND_HALF_UP);
}
