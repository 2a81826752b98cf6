/* Criterion shares memory with its workers at random addresses, most of which ThreadSanitizer reserves. It draws them
 * with rand_r, which nothing else here uses, so this one steers them to just below the program itself. */
#include <stdint.h>
#include <stdlib.h>

#if __has_feature(thread_sanitizer) && defined __x86_64__

static constexpr uint64_t CRITERION_BASE = 0x2000'0000'0000;
static constexpr uint64_t FREE_BASE = 0x5500'0000'0000;
enum { SLOT_BITS = 24, FREE_SLOTS = 0x5000 };

int rand_r(unsigned *seed) {
    return (int)((FREE_BASE - CRITERION_BASE) >> SLOT_BITS) + (int)(++*seed % FREE_SLOTS);
}

#endif
