/* A tournament of losers with offset-value codes. A record's code says in which pair of digits its key first differs
 * from a smaller base key, and what that pair is. Of two codes with one base, the lower belongs to the lower key, and
 * the higher is then also right for the winner as its base. Each loser's base is the key that beat it, and each
 * record's in a run the one before, so nearly every match is one comparison of integers, however long the keys' common
 * prefix. */
#include "rebuild/sort/merge.h"

enum { DIGIT_BITS = 51, LAST_DIGIT = 8191 }; /* a row key has at most 5,462 digits */
static const uint64_t CODE_EQUAL = 0;
static const uint64_t CODE_ENDED = UINT64_MAX;

static inline struct contender contender_of(size_t reader, struct bytes key, size_t digit) {
    if (digit == DIGIT_NONE)
        return (struct contender){CODE_EQUAL, 0, reader};
    digit -= digit % 2;
    uint64_t first = key_digit(key, digit);
    return (struct contender){(uint64_t)(LAST_DIGIT - digit) << DIGIT_BITS | first,
                              digit_is_last(first) ? 0 : key_digit(key, digit + 1), reader};
}

static inline unsigned __int128 whole_code(struct contender contender) {
    return (unsigned __int128)contender.code << 64 | contender.next_digit;
}

static uint16_t digit_of(uint64_t code) {
    return code == CODE_EQUAL ? DIGIT_NONE : (uint16_t)(LAST_DIGIT - (code >> DIGIT_BITS));
}

struct merge *merge_new(const struct sorted_run *runs, size_t count) {
    struct merge *merge = memory_new(struct merge);
    for (size_t i = 0; i < count; i++)
        *vector_add(&merge->readers) = (struct run_reader){.run = &runs[i], .unpacker = &merge->unpacker};
    /* The rest is room for the winners, while the tournament is first played. */
    merge->losers = memory_zeroed(3 * count, sizeof *merge->losers);
    merge->ended = true;
    return merge;
}

void merge_free(struct merge *merge) {
    if (!merge)
        return;
    vector_each (reader, &merge->readers)
        buffer_free(&reader->frame);
    vector_free(&merge->readers);
    free(merge->losers);
    run_unpacker_free(&merge->unpacker);
    vector_each (spare, &merge->spares)
        buffer_free(spare);
    vector_free(&merge->spares);
    free(merge);
}

static struct bytes key_of(const struct merge *merge, struct contender contender) {
    return record_at(merge->readers.items[contender.reader].record).key;
}

/* Takes two equal codes. Leaves the loser, with its new code, and returns the winner. */
[[gnu::noinline]] static struct contender break_tie(const struct merge *merge, struct contender *loser,
                                                    struct contender rising) {
    if (rising.code == CODE_EQUAL || rising.code == CODE_ENDED)
        return rising;
    struct bytes keys[] = {key_of(merge, rising), key_of(merge, *loser)};
    size_t number = digit_of(rising.code) + 1;
    uint64_t digits[] = {rising.next_digit, rising.next_digit};
    while (digits[0] == digits[1] && !digit_is_last(digits[0])) {
        number++;
        digits[0] = key_digit(keys[0], number);
        digits[1] = key_digit(keys[1], number);
    }
    bool rising_loses = digits[0] > digits[1];
    struct contender winner = rising_loses ? *loser : rising;
    *loser = contender_of(rising_loses ? rising.reader : loser->reader, keys[!rising_loses],
                          digits[0] == digits[1] ? DIGIT_NONE : number);
    return winner;
}

/* Who wins is as good as random, so the exchange is made without a branch. */
static inline struct contender play(const struct merge *merge, struct contender *loser, struct contender rising) {
    struct contender waiting = *loser;
    struct contender changes = {waiting.code ^ rising.code, waiting.next_digit ^ rising.next_digit,
                                waiting.reader ^ rising.reader};
    if (__builtin_expect(!(changes.code | changes.next_digit), 0))
        return break_tie(merge, loser, rising);
    uint64_t exchange = -(uint64_t)(whole_code(waiting) < whole_code(rising));
    changes = (struct contender){changes.code & exchange, changes.next_digit & exchange, changes.reader & exchange};
    *loser = (struct contender){waiting.code ^ changes.code, waiting.next_digit ^ changes.next_digit,
                                waiting.reader ^ changes.reader};
    return (struct contender){rising.code ^ changes.code, rising.next_digit ^ changes.next_digit,
                              rising.reader ^ changes.reader};
}

static inline void crown(struct merge *merge, struct contender winner) {
    merge->losers[0] = winner;
    merge->ended = winner.code == CODE_ENDED;
    if (!merge->ended)
        merge->next_key = key_of(merge, winner);
}

bool merge_seek(struct merge *merge, struct bytes key, struct error *error) {
    size_t count = merge->readers.count;
    struct contender *winners = merge->losers + count;
    for (size_t i = 0; i < count; i++) {
        struct run_reader *reader = &merge->readers.items[i];
        if (!run_reader_seek(reader, key, error))
            return false;
        winners[count + i] =
            reader->record ? contender_of(i, record_at(reader->record).key, 0) : (struct contender){CODE_ENDED, 0, i};
    }
    for (size_t node = count; node-- > 1;) {
        merge->losers[node] = winners[2 * node];
        winners[node] = play(merge, &merge->losers[node], winners[2 * node + 1]);
    }
    if (count)
        crown(merge, winners[1]);
    return true;
}

/* The frame that a reader leaves is set aside, because the caller has yet to use its last records. */
static bool leave_frame(struct merge *merge, struct run_reader *reader, struct error *error) {
    if (reader->run->file) {
        if (merge->spares_in_use == merge->spares.count)
            *vector_add(&merge->spares) = (struct buffer){};
        struct buffer left = reader->frame;
        reader->frame = merge->spares.items[merge->spares_in_use];
        merge->spares.items[merge->spares_in_use++] = left;
    }
    return run_reader_next_frame(reader, error);
}

/* Replaces the winner with the next record of its run. */
[[gnu::always_inline]] static inline bool advance(struct merge *merge, struct error *error) {
    struct contender rising = {CODE_ENDED, 0, merge->losers[0].reader};
    struct run_reader *reader = &merge->readers.items[rising.reader];
    if (!run_reader_step(reader) && !leave_frame(merge, reader, error))
        return false;
    if (reader->record)
        rising = contender_of(rising.reader, record_at(reader->record).key,
                              ((const struct record_header *)reader->record)->differs_at);
    for (size_t node = (merge->readers.count + rising.reader) / 2; node; node /= 2)
        rising = play(merge, &merge->losers[node], rising);
    crown(merge, rising);
    return true;
}

bool merge_read(struct merge *merge, struct record *record, struct error *error) {
    if (!merge_repeats_key(merge))
        merge->spares_in_use = 0;
    *record = record_at(merge->readers.items[merge->losers[0].reader].record);
    return advance(merge, error);
}

bool merge_drain(struct merge *merge, struct sorted_run *run, struct error *error) {
    while (!merge->ended) {
        struct contender winner = merge->losers[0];
        merge->spares_in_use = 0;
        if (!run_append(run, record_at(merge->readers.items[winner.reader].record), digit_of(winner.code), error) ||
            !advance(merge, error))
            return false;
    }
    return run_end(run, error);
}
