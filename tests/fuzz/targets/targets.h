/* The fuzz targets, one for each family of parsers. libFuzzer drives them, and the unit suite replays their corpus.
 * Each aborts if a parser breaks its contract, and returns whether the input was accepted. */
#pragma once

#include "formats/source/source.h"

typedef bool fuzz_target(struct bytes input);

fuzz_target fuzz_wal, fuzz_hfile, fuzz_layout, fuzz_records, fuzz_catalog, fuzz_sql, fuzz_guideposts, fuzz_query;

/* NULL if there is none. Run it through fuzz_run. */
fuzz_target *fuzz_target_named(const char *name);
bool fuzz_run(fuzz_target *target, struct bytes input);

#define require(condition) ((condition) ? (void)0 : fuzz_abort(__FILE__, __LINE__, #condition))
[[noreturn]] void fuzz_abort(const char *file, int line, const char *condition);
/* Requires that a failure blames the input and says why. Yields false. */
bool fuzz_rejected(const struct error *error);
/* Reads every byte, for the sanitizer to see. */
void fuzz_touch(struct bytes bytes);

/* Inputs with several parts are records that end in "\n@@", of fields that end in "\t@". What these return lasts for
 * the run, and fields are blocks of their exact size. */
struct bytes next_record(struct bytes *rest);
struct bytes next_field(struct bytes *record);
const char *next_text(struct bytes *record);
int64_t next_number(struct bytes *record);
uint8_t *fuzz_copy(struct bytes bytes);

/* Cleared after each run. */
extern struct arena fuzz_arena;
extern const struct resources fuzz_resources;

/* A tree in memory, empty at the start of each run. It borrows paths and contents. */
struct source *fuzz_tree(void);
void fuzz_tree_add(const char *path, struct bytes content);
