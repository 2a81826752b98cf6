#include "cmd/common/metrics.h"

#include "cmd/common/print.h"
#include "cmd/common/values.h"
#include "formats/base/disk.h"
#include "formats/base/vector.h"

#include <stdarg.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

struct sample {
    const char *name, *help;
    char *labels; /* each after a comma */
    double value;
    size_t order;
};

static VECTOR(struct sample) samples;

static void add_label(struct buffer *labels, const char *name, const char *value) {
    struct buffer printable = {};
    buffer_add_printable(&printable, bytes_of(value));
    buffer_printf(labels, ",%s=\"", name);
    for (size_t i = 0; i < printable.size; i++) {
        if (printable.data[i] == '"' || printable.data[i] == '\\')
            buffer_add_byte(labels, '\\');
        buffer_add_byte(labels, printable.data[i]);
    }
    buffer_add_byte(labels, '"');
    buffer_free(&printable);
}

void metric_add(const char *name, const char *help, double value, ...) {
    struct buffer labels = {};
    va_list arguments;
    va_start(arguments, value);
    for (const char *label; (label = va_arg(arguments, const char *));)
        add_label(&labels, label, va_arg(arguments, const char *));
    va_end(arguments);
    struct sample sample = {name, help, memory_printf("%s", buffer_text(&labels)), value, samples.count};
    *vector_add(&samples) = sample;
    buffer_free(&labels);
}

static int compare_samples(const void *left, const void *right) {
    const struct sample *a = left;
    const struct sample *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : COMPARE(a->order, b->order);
}

/* The format wants the samples of one name together, under one heading. */
static void add_samples(struct buffer *text, const char *command, const struct sample *sorted, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const struct sample *sample = &sorted[i];
        if (!i || strcmp(sample->name, sorted[i - 1].name) != 0)
            buffer_printf(text, "# HELP rekindle_%s %s\n# TYPE rekindle_%s gauge\n", sample->name, sample->help,
                          sample->name);
        buffer_printf(text, "rekindle_%s{command=\"%s\"%s} %.15g\n", sample->name, command,
                      sample->labels ? sample->labels : "", sample->value);
    }
}

static bool replace_file(const char *path, struct bytes content, struct error *error) {
    struct stat old;
    if (!lstat(path, &old) && !S_ISREG(old.st_mode))
        return fail(error, STATUS_IO, "%s: is not a regular file, so metrics cannot replace it", path);
    /* The collector reads only names that end in .prom. */
    char *draft = memory_printf("%s.%ld.tmp", path, (long)getpid());
    (void)unlink(draft);
    bool ok =
        disk_write_whole(draft, content, error) && disk_sync_tree(draft, error) && disk_rename(draft, path, 0, error);
    if (!ok)
        (void)unlink(draft);
    free(draft);
    return ok;
}

bool metrics_write(const char *path, const struct run_summary *run, struct error *error) {
    struct rusage usage = {};
    (void)getrusage(RUSAGE_SELF, &usage);
    const struct sample of_every_run[] = {
        {"exit_status", "The run's exit status.", .value = run->exit_status},
        {"duration_seconds", "How long the run took.", .value = run->seconds},
        {"last_run_timestamp_seconds", "When the run ended.", .value = (double)time_now() / 1000},
        {"peak_memory_bytes", "The run's largest resident size.", .value = (double)usage.ru_maxrss * 1024},
    };
    struct buffer text = {};
    add_samples(&text, run->command, of_every_run, COUNT_OF(of_every_run));
    if (!run->cut_short) {
        vector_sort(&samples, compare_samples);
        add_samples(&text, run->command, samples.items, samples.count);
    }
    bool ok = replace_file(path, buffer_bytes(&text), error);
    buffer_free(&text);
    return ok;
}
