/* Monotonic time in microseconds, for timeouts. Private to this folder. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>
#include <time.h>

enum { MILLISECOND = 1000, SECOND = 1000 * MILLISECOND };
/* How often a wait looks whether it has been cancelled. */
enum { CANCEL_INTERVAL = 5 * MILLISECOND };

static inline int64_t clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

static inline struct timespec clock_spec(int64_t time) {
    return (struct timespec){time / SECOND, time % SECOND * 1000};
}

/* Returns false as soon as `cancelled`, which may be NULL, is set. */
static inline bool clock_sleep_until(int64_t time, const atomic_bool *cancelled) {
    for (int64_t now; !(cancelled && *cancelled);) {
        if ((now = clock_now()) >= time)
            return true;
        struct timespec pause = clock_spec(cancelled && time - now > CANCEL_INTERVAL ? CANCEL_INTERVAL : time - now);
        nanosleep(&pause, nullptr);
    }
    return false;
}
