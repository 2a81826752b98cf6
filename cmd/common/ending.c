#include "cmd/common/ending.h"

#include "cmd/common/allocator.h"
#include "cmd/common/meter.h"
#include "cmd/common/metrics.h"
#include "cmd/common/print.h"
#include "cmd/common/version.h"
#include "rebuild/output/folder.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { SIGNAL_STATUS_BASE = 128, TICK_MS = 200, CLEAN_UP_SECONDS = 60, REPORT_SECONDS = 5, RESERVE_SIZE = 1 << 20 };

static struct invocation *run;
static struct timespec start;
static sigset_t ending_signals;
static void *reserve; /* given back when memory runs out, so that the end can be reported */

/* Whoever sets this first reports the end. */
static atomic_bool ending;
static thread_local bool ending_here;
static atomic_int abrupt_status;

double run_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)(now.tv_sec - start.tv_sec) + (double)(now.tv_nsec - start.tv_nsec) / 1e9;
}

const char *status_name(enum status status) {
    switch (status) {
    case STATUS_OK:
        return "ok";
    case STATUS_DIFFERENT:
        return "different";
    case STATUS_REFUSED:
        return "refused";
    case STATUS_USAGE:
        return "usage";
    case STATUS_DAMAGED:
        return "damaged";
    case STATUS_IO:
        return "io";
    case STATUS_LOCKED:
        return "locked";
    }
    return "interrupted";
}

static void print_envelope(enum status status, const struct error *failure, json_t *result) {
    struct buffer message = {};
    if (failure)
        buffer_add_printable(&message, bytes_of(failure->message));
    json_t *envelope =
        memory_checked(json_pack("{ss si ss? ss si ss?}", "format", "rekindle-report", "version", REPORT_VERSION,
                                 "command", run->command ? run->command->name : nullptr, "status", status_name(status),
                                 "exit_status", (int)status, "error", failure ? buffer_text(&message) : nullptr));
    if (result)
        (void)json_object_update_missing(envelope, result);
    print_json(envelope, !result);
    json_decref(envelope);
    buffer_free(&message);
}

static bool write_metrics(enum status status, bool cut_short, struct error *error) {
    if (!run->metrics_path || !run->command)
        return true;
    struct run_summary summary = {run->command->name, (int)status, run_seconds(), cut_short};
    if (metrics_write(run->metrics_path, &summary, error))
        return true;
    tell_error("%s", error->message);
    return false;
}

/* Returns only to the first caller: the process is about to end under any other. */
static void claim_ending(void) {
    if (atomic_exchange(&ending, true))
        for (;;)
            pause();
    ending_here = true;
    tell_transient("");
}

static void give_up(int) {
    _exit(abrupt_status);
}

/* A stalled disk or reader must not keep the process alive. */
static void end_within(unsigned seconds) {
    (void)signal(SIGALRM, give_up);
    alarm(seconds);
}

[[noreturn]] static void end_abruptly(const struct error *cause) {
    struct error ignored;
    claim_ending();
    abrupt_status = (int)cause->status;
    free(reserve);
    end_within(CLEAN_UP_SECONDS);
    output_folder_abandon();
    end_within(REPORT_SECONDS);
    tell_error("%s", cause->message);
    (void)write_metrics(cause->status, true, &ignored);
    if (run->json || run->streams_json) {
        flockfile(stdout);
        print_envelope(cause->status, cause, nullptr);
        (void)print_flush(&ignored);
    }
    _exit((int)cause->status);
}

static void end_for_memory(void) {
    const struct progress *progress = run->resources.progress;
    const char *phase = progress ? progress->phase : nullptr;
    struct error cause;
    error_set(&cause, STATUS_IO, "out of memory while %s; give a smaller --memory or fewer --threads",
              phase ? phase : "opening the sources");
    if (progress && *progress->table)
        error_prefix(&cause, "%s", progress->table);
    if (!ending_here)
        end_abruptly(&cause);
    (void)fputs("rekindle: out of memory\n", stderr);
    _exit(abrupt_status ? abrupt_status : STATUS_IO);
}

static void end_for_signal(int signal_number) {
    struct error cause;
    error_set(&cause, (enum status)(SIGNAL_STATUS_BASE + signal_number), "interrupted (%s)", strsignal(signal_number));
    if (!ending)
        end_abruptly(&cause);
    int none = 0;
    if (atomic_compare_exchange_strong(&abrupt_status, &none, (int)cause.status))
        end_within(REPORT_SECONDS);
}

static void draw_progress(struct meter *meter) {
    struct winsize window;
    if (!ioctl(STDERR_FILENO, TIOCGWINSZ, &window) && !ending)
        tell_transient(meter_line(meter, run->resources.progress, run_seconds(), window.ws_col ? window.ws_col : 80));
}

static void *watch(void *unused) {
    const char *terminal = getenv("TERM");
    bool draws =
        print_verbosity() != VERBOSITY_QUIET && isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb"));
    const struct timespec tick = {.tv_nsec = TICK_MS * 1000000L};
    struct meter meter = {};
    for (;;) {
        int signal_number = sigtimedwait(&ending_signals, nullptr, draws ? &tick : nullptr);
        if (signal_number > 0)
            end_for_signal(signal_number);
        else if (draws)
            draw_progress(&meter);
    }
    return unused;
}

static void *allocate_for_json(size_t size) {
    return memory_resize(nullptr, size, 1);
}

void ending_prepare(struct invocation *invocation) {
    run = invocation;
    clock_gettime(CLOCK_MONOTONIC, &start);
    /* Were one of these closed, the first file opened would take its place and receive our reports. */
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            _exit(STATUS_IO);
    /* Both become failed writes, which are reported. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    memory_on_exhaustion(end_for_memory);
    allocator_guard();
    json_set_alloc_funcs(allocate_for_json, free);
    reserve = memory_resize(nullptr, RESERVE_SIZE, 1);
}

bool ending_watch(struct error *error) {
    sigemptyset(&ending_signals);
    sigaddset(&ending_signals, SIGINT);
    sigaddset(&ending_signals, SIGTERM);
    struct sigaction hangup;
    if (!sigaction(SIGHUP, nullptr, &hangup) && hangup.sa_handler != SIG_IGN) /* nohup */
        sigaddset(&ending_signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &ending_signals, nullptr);
    pthread_t thread;
    int result = pthread_create(&thread, nullptr, watch, nullptr);
    if (result)
        return fail(error, STATUS_IO, "cannot start a thread: %s", strerror(result));
    pthread_detach(thread);
    return true;
}

enum status ending_finish(const struct error *failure) {
    struct error late;
    if (!print_flush(&late) && !failure)
        failure = &late;
    claim_ending();
    enum status status = failure ? failure->status : run->status;
    if (failure && !print_reader_left())
        tell_error("%s", failure->message);
    if (status == STATUS_USAGE)
        tell_note("see 'rekindle %s%s--help'", run->command ? run->command->name : "", run->command ? " " : "");

    struct error unrecorded;
    if (!write_metrics(status, false, &unrecorded) && status == STATUS_OK) {
        failure = &unrecorded;
        status = failure->status;
    }
    if (run->streams_json ? failure != nullptr : run->json && (run->command || failure))
        print_envelope(status, failure, run->streams_json ? nullptr : run->result);
    if (!print_flush(&late) && !failure) {
        if (!print_reader_left())
            tell_error("%s", late.message);
        status = late.status;
        (void)write_metrics(status, false, &unrecorded);
    }
    return status;
}
