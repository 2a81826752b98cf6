/* Whoever reads tables in this process's stead, on other machines. Planning, the verdicts on a pass and the output
 * folder stay here. */
#pragma once

#include "formats/base/error.h"

#include <stddef.h>

struct count_request;
struct pass;
struct table_posts;

struct delegate {
    /* Leaves the pass as deriving and emitting every lane would. A failure sets the lane to blame, or SIZE_MAX. */
    bool (*run_pass)(struct delegate *self, struct pass *pass, size_t *lane, struct error *error);
    /* As loading the table's edits and posts_from_table would. */
    bool (*count_posts)(struct delegate *self, const struct count_request *request, struct table_posts *posts,
                        struct error *error);
};
