#include "cmd/common/meter.h"

#include "cmd/common/values.h"

#include <stdio.h>
#include <sys/param.h>

enum { BAR_WIDTH = 20 };

const char *meter_line(struct meter *meter, const struct progress *progress, double seconds, unsigned columns) {
    const char *phase = progress->phase;
    uint64_t done = progress->done;
    uint64_t total = progress->total;
    if (!phase)
        return "";
    if (phase != meter->phase || done < meter->last_done)
        *meter = (struct meter){.phase = phase, .phase_start = seconds, .done_at_start = done};
    meter->last_done = done;

    char bar[BAR_WIDTH + 16] = "";
    if (total) {
        double share = MIN((double)done / (double)total, 1);
        (void)snprintf(bar, sizeof bar, " [%-*.*s] %3d%%", BAR_WIDTH, (int)(share * BAR_WIDTH), "####################",
                       (int)(share * 100));
    }
    char pace[64] = "";
    double rate =
        seconds > meter->phase_start ? (double)(done - meter->done_at_start) / (seconds - meter->phase_start) : 0;
    if (rate >= 1 && total > done)
        (void)snprintf(pace, sizeof pace, "  %.12s/s  %.12s left", show_size((uint64_t)rate).text,
                       show_duration((int64_t)MIN((double)(total - done) / rate + 1, 1e8) * 1000).text);
    else if (rate >= 1)
        (void)snprintf(pace, sizeof pace, "  %.12s/s", show_size((uint64_t)rate).text);
    (void)snprintf(meter->line, MIN(sizeof meter->line, MAX(columns, 1)), "%s%s  %s%s", phase, bar,
                   done ? show_size(done).text : "", pace);
    return meter->line;
}
