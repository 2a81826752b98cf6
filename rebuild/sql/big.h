/* The part of java.math.BigDecimal that Phoenix's expressions use, on GMP's integers. */
#pragma once

#include "formats/phoenix/types.h"

#include <gmp.h>

struct big {
    mpz_t digits, spare;
    int exponent; /* of ten */
};

enum rounding { ROUND_HALF_UP, ROUND_FLOOR, ROUND_CEILING, ROUND_DOWN };

void big_init(struct big *big);
void big_free(struct big *big);

void big_set(struct big *big, const struct phoenix_decimal *value);
void big_set_integer(struct big *big, int64_t value);
/* Cuts off the digits that do not fit, which cannot change a later rounding to 38. */
void big_get(struct big *big, struct phoenix_decimal *value);
/* As longValue: the low 64 bits of the whole part. Leaves the fraction in `big`. */
int64_t big_take_whole(struct big *big);

/* These may rescale `other`, but keep its value. */
void big_add(struct big *big, struct big *other, bool subtract);
void big_multiply(struct big *big, const struct big *other);
void big_multiply_integer(struct big *big, int64_t factor);
/* To 38 digits, half up. The divisor is not zero. */
void big_divide(struct big *big, const struct big *divisor);
/* Leaves at most `scale` digits after the point. */
void big_round(struct big *big, int scale, enum rounding rounding);
