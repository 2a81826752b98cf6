#include "formats/phoenix/saved_query.h"
#include "tests/fuzz/targets/targets.h"

bool fuzz_query(struct bytes input) {
    struct saved_query query = {};
    struct error error;
    (void)saved_query_recognise(input);
    bool accepted = saved_query_parse("query", input, &query, &error);
    require(accepted || *error.message);
    vector_each (index, &query.indexes)
        require(!accepted || (*index->name && index->data_table && index->schema && index->tenant));
    saved_query_free(&query);
    return accepted;
}
