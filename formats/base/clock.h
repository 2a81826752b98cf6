/* Times, in milliseconds since 1970. */
#pragma once

#include <stdint.h>

/* Returned by value, so that `show_time(t).text` can be an argument. */
struct shown {
    char text[48];
};

int64_t time_now(void);
struct shown show_time(int64_t time); /* 2026-03-01T09:30:00.250Z */
