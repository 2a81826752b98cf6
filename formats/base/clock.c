#include "formats/base/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

int64_t time_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

struct shown show_time(int64_t time) {
    struct shown shown;
    struct tm fields;
    if (time < 0 || !gmtime_r(&(time_t){time / 1000}, &fields) || fields.tm_year > 9999 - 1900) {
        (void)snprintf(shown.text, sizeof shown.text, "%" PRId64, time);
        return shown;
    }
    size_t size = strftime(shown.text, sizeof shown.text, "%Y-%m-%dT%H:%M:%S", &fields);
    (void)snprintf(shown.text + size, sizeof shown.text - size, ".%03dZ", (int)(time % 1000));
    return shown;
}
