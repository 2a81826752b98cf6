/* What a thread keeps from row to row, so that evaluation allocates only while values still grow. Nothing here
 * survives the evaluation of a child node. */
#pragma once

#include "rebuild/sql/big.h"
#include "rebuild/sql/node.h"

struct sql_workspace {
    struct big total, operand;
    struct buffer text;
    struct regex_matcher *matcher; /* made on first use */
};

struct sql_workspace *sql_workspace(struct evaluation *run);
/* The workspace's buffer, emptied. */
struct buffer *sql_start_text(struct evaluation *run);
/* Makes a copy of that buffer the result. */
bool sql_give_text(struct evaluation *run, struct bytes *value);
