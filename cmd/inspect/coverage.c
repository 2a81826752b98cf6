#include "cmd/inspect/coverage.h"

#include "cmd/common/print.h"
#include "cmd/common/values.h"

enum { WIDTH = 72 };

struct axis {
    int64_t start, end;
};

int64_t segment_start(const struct wal_segment *segment) {
    return segment->create_time ? segment->create_time : segment->first_time;
}

int64_t segment_end(const struct wal_segment *segment) {
    return MAX(segment->create_time, segment->last_time);
}

static size_t column_of(struct axis axis, int64_t time) {
    double share = (double)(time - axis.start) / ((double)(axis.end - axis.start) + 1);
    return (size_t)MIN(MAX(share, 0) * WIDTH, WIDTH - 1);
}

static void paint(char *bar, struct axis axis, int64_t start, int64_t end, char mark) {
    size_t from = column_of(axis, MIN(start, end));
    memset(bar + from, mark, column_of(axis, MAX(start, end)) + 1 - from);
}

static void paint_chain(char *bar, struct axis axis, const struct wal_survey *survey, size_t number,
                        const wal_gaps *losses) {
    const struct wal_chain *chain = &survey->chains.items[number];
    if (segment_start(&chain->segments.items[0]))
        paint(bar, axis, segment_start(&chain->segments.items[0]), chain->end_time, '-');
    vector_each (segment, &chain->segments)
        if (segment_start(segment))
            paint(bar, axis, segment_start(segment), segment_end(segment), '#');
    vector_each (loss, losses) {
        if (loss->after->chain != number)
            continue;
        const struct wal_segment *before =
            &survey->chains.items[loss->before->chain].segments.items[loss->before->segment];
        if (loss->before->chain == number && !loss->after->opens)
            paint(bar, axis, segment_end(before), segment_start(&chain->segments.items[loss->after->segment]), '?');
        else
            paint(bar, axis, loss->before->last_time, loss->after->first_time, '?');
    }
    vector_each (segment, &chain->segments) {
        bool followed = segment != vector_last(&chain->segments);
        if (segment->fault && segment_start(segment))
            paint(bar, axis, segment_end(segment), followed ? segment_start(segment + 1) : segment_end(segment), 'X');
    }
}

static void print_chain(const struct wal_survey *survey, size_t number, struct axis axis, const wal_gaps *losses) {
    const struct wal_chain *chain = &survey->chains.items[number];
    uint64_t size = 0;
    vector_each (segment, &chain->segments)
        size += segment->size;
    print_part(STYLE_BOLD, "%s", chain->name);
    print_line(": %s segment%s, %s", show_count(chain->segments.count).text, chain->segments.count == 1 ? "" : "s",
               show_size(size).text);
    char bar[WIDTH];
    memset(bar, ' ', sizeof bar);
    paint_chain(bar, axis, survey, number, losses);
    print_part(STYLE_PLAIN, "  |");
    for (size_t from = 0, to = 0; from < WIDTH; from = to) {
        while (to < WIDTH && bar[to] == bar[from])
            to++;
        print_part(bar[from] == '?' || bar[from] == 'X' ? STYLE_BAD : STYLE_GOOD, "%.*s", (int)(to - from), bar + from);
    }
    print_line("|");
}

void print_coverage(const struct wal_survey *survey, const wal_gaps *losses) {
    struct axis axis = {INT64_MAX, 0};
    vector_each (chain, &survey->chains) {
        vector_each (segment, &chain->segments) {
            if (segment_start(segment))
                axis = (struct axis){MIN(axis.start, segment_start(segment)), MAX(axis.end, segment_end(segment))};
        }
    }
    if (axis.start > axis.end)
        return;
    for (size_t i = 0; i < survey->chains.count; i++)
        print_chain(survey, i, axis, losses);
    print_line("  %-*s%*s", WIDTH / 2 + 1, show_time(axis.start).text, WIDTH / 2 + 1, show_time(axis.end).text);
    print_line("  # a segment   - no segment, no sign of loss   ? entries lost   X unreadable");
    print_blank_line();
}
