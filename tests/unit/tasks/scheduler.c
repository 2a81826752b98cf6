#include "tests/unit/tasks/scheduler.h"

#include "formats/base/scanner.h"
#include "formats/base/vector.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

static const char *quoted_arguments(const json_t *request) {
    const char *words = "";
    size_t i = 0;
    const json_t *argument = nullptr;
    json_array_foreach(json_at(request, "arguments"), i, argument) {
        words = text_of("%s '%s'", words, json_string_value(argument));
    }
    return words;
}

/* Gives the last attempt. */
static struct run run_task(struct scheduler *scheduler, const json_t *request, const struct attempt *attempt,
                           const char *input) {
    struct run run = {};
    if (scheduler->before)
        scheduler->before(attempt);
    for (unsigned i = 0; i <= scheduler->repeats && !run.status; i++) {
        run = run_shell("cd / && exec \"$REKINDLE\" task --%s %zu %s %s %s <'%s'", attempt->reduces ? "reduce" : "map",
                        attempt->number, i % 2 ? "-j3 --memory 64k" : "-j1",
                        scheduler->options ? scheduler->options : "", quoted_arguments(request), input);
    }
    if (scheduler->after)
        scheduler->after(attempt);
    scheduler->tasks++;
    return run;
}

static void deal_parcels(struct bytes stream, struct buffer *inputs, size_t reduces) {
    struct scanner scanner = scanner_of(stream);
    for (;;) {
        const uint8_t *start = scanner.at;
        uint32_t receiver = scan_be32(&scanner);
        if (!scan_bytes(&scanner, scan_be32(&scanner)).size)
            break;
        cr_assert_lt(receiver, reduces);
        buffer_add(&inputs[receiver], (struct bytes){start, (size_t)(scanner.at - start)});
    }
    cr_assert(!scanner.failed && !scanner_left(&scanner));
}

/* Returns what a failed task said, or NULL. Tasks run last to first, as nothing may depend on their order. */
static const char *run_job(struct scheduler *scheduler, const json_t *request) {
    size_t reduces = (size_t)json_integer_value(json_at(request, "reduces"));
    struct buffer *inputs = memory_zeroed(reduces + 1, sizeof *inputs);
    struct attempt attempt = {json_string_value(json_at(request, "title")),
                              json_string_value(json_at(request, "arguments.1")), false,
                              (size_t)json_integer_value(json_at(request, "maps"))};
    struct run run = {};
    while (!run.status && attempt.number--) {
        run = run_task(scheduler, request, &attempt, "/dev/null");
        if (!run.status)
            deal_parcels((struct bytes){(const uint8_t *)run.out, run.out_size}, inputs, reduces);
    }
    const char *input = scratch_path("parcels");
    attempt.reduces = true;
    for (attempt.number = reduces; attempt.number--; buffer_free(&inputs[attempt.number])) {
        buffer_add_be64(&inputs[attempt.number], 0);
        if (scheduler->tamper)
            scheduler->tamper(&attempt, &inputs[attempt.number]);
        if (!run.status)
            run = run_task(scheduler, request, &attempt, write_file(input, buffer_bytes(&inputs[attempt.number])));
    }
    free(inputs);
    return run.status ? text_of("status %d: %s", run.status, run.err) : nullptr;
}

struct run run_scheduled(struct scheduler *scheduler, const char *folder, const char *words) {
    int ends[2];
    cr_assert(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends) && !fcntl(ends[0], F_SETFD, FD_CLOEXEC));
    scheduler->work = scratch_folder();
    scheduler->requests = "";
    const char *line =
        text_of("cd '%s' && exec \"$REKINDLE\" %s --scheduler %d --work '%s'", folder, words, ends[1], scheduler->work);
    struct running running = start_program((const char *[]){"bash", "-c", line, nullptr});
    close(ends[1]);
    FILE *channel = fdopen(ends[0], "r");
    char *request = nullptr;
    for (size_t room = 0; getline(&request, &room, channel) > 0; scheduler->jobs++) {
        scheduler->requests = text_of("%s%s", scheduler->requests, request);
        json_t *answer = json_pack("{ss?}", "error", run_job(scheduler, parse_json(request)));
        cr_assert(!json_dumpfd(answer, ends[0], 0) && write(ends[0], "\n", 1) == 1);
        json_decref(answer);
    }
    free(request);
    (void)fclose(channel);
    return finish_program(running);
}
