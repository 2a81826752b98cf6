#include "formats/source/race.h"

#include "formats/source/clock.h"
#include "formats/source/driver.h"

#include <pthread.h>
#include <utlist.h>

enum {
    LEAST_THREADS = 16,
    /* Without --hedge-after, the delay is this many times the usual time for a request of that size, within bounds. */
    DELAY_FACTOR = 5,
    LEAST_DELAY = 10 * MILLISECOND,
    FIRST_GUESS = 10 * MILLISECOND,
    SLOWEST_GUESS = 200 * MILLISECOND,
    USUAL_SIZE = 256 << 10,
    /* After this many losses in a row, the first copy gets no head start for this many delays. */
    LOSING_STREAK = 3,
    PENALTY_DELAYS = 20,
    CLOSING_WAIT = SECOND,
};

enum attempt_state { QUEUED, RUNNING, FINISHED, JUDGED };

struct attempt {
    struct race_task task;
    enum attempt_state state;
    pthread_cond_t *finished; /* NULL once the race is over */
    atomic_bool cancelled;
    bool ok;
    struct error error;
    struct attempt *prev, *next;
};

struct lane {
    struct attempt *queue;
    size_t running;
    bool is_patient;
    struct race_counts counts;
};

struct race_pool {
    const struct source_options *options;
    pthread_mutex_t lock; /* guards all of the pool, and each attempt's state */
    pthread_cond_t work, quiet;
    struct lane *lanes;
    size_t copies, share;
    VECTOR(pthread_t) threads;
    size_t busy, queued;
    bool is_closing;
    int64_t usual_time, penalty_until;
    unsigned losses;
};

struct race_pool *race_pool_new(size_t copies, const struct source_options *options) {
    struct race_pool *pool = memory_new(struct race_pool);
    size_t threads = MAX(options->resources ? 4 * (size_t)options->resources->threads : 0, LEAST_THREADS);
    *pool = (struct race_pool){options,
                               PTHREAD_MUTEX_INITIALIZER,
                               PTHREAD_COND_INITIALIZER,
                               PTHREAD_COND_INITIALIZER,
                               memory_zeroed(copies, sizeof *pool->lanes),
                               copies,
                               MAX(threads / copies, 2),
                               .usual_time = FIRST_GUESS};
    return pool;
}

/* False once the time has come. */
static bool wait_until(struct race_pool *pool, pthread_cond_t *condition, int64_t time) {
    struct timespec until = clock_spec(time);
    return !pthread_cond_clockwait(condition, &pool->lock, CLOCK_MONOTONIC, &until);
}

bool race_pool_free(struct race_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->is_closing = true;
    pthread_cond_broadcast(&pool->work);
    for (int64_t end = clock_now() + CLOSING_WAIT; pool->busy && wait_until(pool, &pool->quiet, end);)
        continue;
    bool is_stuck = pool->busy;
    pthread_mutex_unlock(&pool->lock);
    vector_each (thread, &pool->threads) {
        (void)(is_stuck ? pthread_detach(*thread) : pthread_join(*thread, nullptr));
    }
    if (is_stuck)
        return false;
    vector_free(&pool->threads);
    free(pool->lanes);
    free(pool);
    return true;
}

void race_pool_be_patient(struct race_pool *pool, size_t copy) {
    pthread_mutex_lock(&pool->lock);
    pool->lanes[copy].is_patient = true;
    pthread_mutex_unlock(&pool->lock);
}

struct race_counts race_pool_counts(struct race_pool *pool, size_t copy) {
    pthread_mutex_lock(&pool->lock);
    struct race_counts counts = pool->lanes[copy].counts;
    pthread_mutex_unlock(&pool->lock);
    return counts;
}

static void attempt_free(struct attempt *attempt) {
    arena_free(&attempt->task.arena);
    vector_free(&attempt->task.listing);
    free(attempt->task.data);
    free(attempt);
}

static void dequeue(struct race_pool *pool, struct attempt *attempt) {
    DL_DELETE(pool->lanes[attempt->task.copy].queue, attempt);
    pool->queued--;
}

/* Gives up the lock meanwhile. */
static void make_attempt(struct race_pool *pool, struct lane *lane) {
    struct attempt *attempt = lane->queue;
    dequeue(pool, attempt);
    attempt->state = RUNNING;
    lane->counts.attempts++;
    lane->running++;
    pool->busy++;
    pthread_mutex_unlock(&pool->lock);
    source_cancellation = &attempt->cancelled;
    attempt->ok = attempt->task.run(&attempt->task, &attempt->error);
    source_cancellation = nullptr;
    pthread_mutex_lock(&pool->lock);
    lane->running--;
    pool->busy--;
    attempt->state = FINISHED;
    pthread_cond_signal(attempt->finished ? attempt->finished : &pool->quiet);
    if (!attempt->finished)
        attempt_free(attempt);
}

static void *serve(void *context) {
    struct race_pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_closing) {
        struct lane *lane = pool->lanes;
        while (lane < pool->lanes + pool->copies && (!lane->queue || lane->running == pool->share))
            lane++;
        if (lane < pool->lanes + pool->copies)
            make_attempt(pool, lane);
        else
            pthread_cond_wait(&pool->work, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return nullptr;
}

/* One race, as its caller sees it. All that follows needs the pool's lock. */
struct contest {
    struct race_pool *pool;
    const struct race *race;
    pthread_cond_t finished;
    VECTOR(struct attempt *) attempts;
    size_t judged;
};

static void submit(struct contest *contest, size_t copy) {
    struct race_pool *pool = contest->pool;
    struct attempt *attempt = *vector_add(&contest->attempts) = memory_new(struct attempt);
    attempt->task = contest->race->task;
    attempt->task.copy = copy;
    attempt->finished = &contest->finished;
    DL_APPEND(pool->lanes[copy].queue, attempt);
    pool->queued++;
    pthread_t thread;
    if (pool->threads.count < MIN(pool->busy + pool->queued, pool->share * pool->copies) &&
        !pthread_create(&thread, nullptr, serve, pool))
        *vector_add(&pool->threads) = thread;
    if (!pool->threads.count)
        memory_exhausted();
    pthread_cond_signal(&pool->work);
}

static void hedge(struct contest *contest) {
    const struct race *race = contest->race;
    for (size_t copy = 0; copy < contest->pool->copies; copy++)
        if ((copy == race->first) == race->is_pinned)
            submit(contest, copy);
}

/* Judges one finished attempt, if there is one, giving up the lock meanwhile. */
static struct attempt *judge_next(struct contest *contest) {
    const struct race *race = contest->race;
    vector_each (slot, &contest->attempts) {
        struct attempt *attempt = *slot;
        if (attempt->state != FINISHED)
            continue;
        attempt->state = JUDGED;
        contest->judged++;
        pthread_mutex_unlock(&contest->pool->lock);
        attempt->ok = attempt->ok && (!race->accept || race->accept(race->context, &attempt->task, &attempt->error));
        pthread_mutex_lock(&contest->pool->lock);
        struct race_counts *counts = &contest->pool->lanes[attempt->task.copy].counts;
        ++*(attempt->ok ? &counts->wins : &counts->failures);
        return attempt;
    }
    return nullptr;
}

static bool has_patience(const struct contest *contest) {
    if (contest->race->time_limit)
        return false;
    vector_each (attempt, &contest->attempts) {
        if ((*attempt)->state != JUDGED && contest->pool->lanes[(*attempt)->task.copy].is_patient)
            return true;
    }
    return false;
}

static int64_t weight_of(const struct race *race) {
    return 1 + (int64_t)(race->task.size / USUAL_SIZE);
}

static int64_t delay_of(const struct race_pool *pool, const struct race *race) {
    return pool->options->hedge_after ? pool->options->hedge_after * MILLISECOND
                                      : MAX(DELAY_FACTOR * pool->usual_time * weight_of(race), LEAST_DELAY);
}

/* Returns the winner, or NULL. */
static struct attempt *compete(struct contest *contest, int64_t start) {
    struct race_pool *pool = contest->pool;
    const struct race *race = contest->race;
    int64_t hedge_time = start < pool->penalty_until && !race->is_pinned ? start : start + delay_of(pool, race);
    int64_t patience =
        race->time_limit ? race->time_limit : source_timeout(pool->options) * source_attempts(pool->options);
    int64_t deadline = start + patience;
    bool is_hedged = false;
    submit(contest, race->first);
    for (;;) {
        struct attempt *judged = judge_next(contest);
        if (judged && judged->ok)
            return judged;
        int64_t now = clock_now();
        if (!is_hedged && (judged ? !race->is_pinned : now >= MIN(hedge_time, deadline))) {
            hedge(contest);
            is_hedged = true;
            deadline = race->time_limit ? deadline : now + patience;
        } else if (contest->judged == contest->attempts.count || (now >= deadline && !has_patience(contest))) {
            return nullptr;
        } else if (!judged) {
            int64_t until = is_hedged ? deadline : MIN(hedge_time, deadline);
            (void)wait_until(pool, &contest->finished, until > now ? until : now + source_timeout(pool->options));
        }
    }
}

/* A loss says only that the first copy would have taken longer, so it raises the estimate a little. */
static void learn(struct race_pool *pool, const struct race *race, bool first_won, int64_t start) {
    int64_t now = clock_now();
    int64_t time = first_won ? (now - start) / weight_of(race) : 2 * pool->usual_time;
    if (first_won || start >= pool->penalty_until)
        pool->usual_time = MIN(pool->usual_time + (time - pool->usual_time) / 16, SLOWEST_GUESS);
    if (race->is_pinned)
        return;
    pool->losses = first_won ? 0 : pool->losses + 1;
    if (first_won)
        pool->penalty_until = 0;
    else if (pool->losses >= LOSING_STREAK && start >= pool->penalty_until)
        pool->penalty_until = now + PENALTY_DELAYS * delay_of(pool, race);
}

static void explain_defeat(const struct contest *contest, struct error *error) {
    const struct attempt *first = contest->attempts.items[0];
    if (first->state == JUDGED)
        *error = first->error;
    else
        error_set(error, STATUS_IO, "no answer within the timeout");
    for (size_t i = 1; !contest->race->is_pinned && i < contest->attempts.count; i++) {
        const struct attempt *other = contest->attempts.items[i];
        error_set(error, error->status, "%s; from another copy: %s", error->message,
                  other->state == JUDGED ? other->error.message : "no answer");
    }
}

bool race_run(struct race_pool *pool, const struct race *race, struct error *error) {
    struct contest contest = {pool, race, .finished = PTHREAD_COND_INITIALIZER};
    int64_t start = clock_now();
    pthread_mutex_lock(&pool->lock);
    const struct attempt *winner = compete(&contest, start);
    bool ok = winner != nullptr;
    if (ok)
        learn(pool, race, winner == contest.attempts.items[0], start);
    else
        explain_defeat(&contest, error);
    vector_each (slot, &contest.attempts) {
        struct attempt *attempt = *slot;
        attempt->cancelled = true;
        attempt->finished = nullptr;
        if (attempt->state == QUEUED)
            dequeue(pool, attempt);
        if (attempt->state != RUNNING)
            attempt_free(attempt);
    }
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_destroy(&contest.finished);
    vector_free(&contest.attempts);
    return ok;
}
