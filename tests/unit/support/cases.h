/* Runs on a folder from unpack_case. */
#pragma once

#include "tests/unit/support/indexes.h"

/* Runs the command on root/, from inside the folder, with the case's own options too. */
struct run run_on_case(const char *folder, const char *command, const char *options);

typedef void index_comparison(const char *got, const char *wanted, const char *what);
/* Loads the output FOLDER/METHOD, and compares each index with the one that Phoenix built. */
void judge_case(const char *folder, const char *method, index_comparison *compare);
