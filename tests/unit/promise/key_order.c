/* An index from before Phoenix 4.5, whose descending keys change their layout when it enters state b. */
#include "tests/unit/promise/shop.h"

#define INDEX_HEADER BYTES("\0S\0I")

static struct shop shop;

static void write_catalog(struct bytes row, const char *column, enum cell_type type, struct bytes value) {
    struct cell cell = {
        .family = BYTES("0"), .qualifier = bytes_of(column), .value = value, .timestamp = ++shop.sim.now, .type = type};
    sim_write(&shop.sim, CATALOG_TABLE, &(struct wal_cell){row, cell}, 1);
}

static void set_up(void) {
    shop_open(&shop, scratch_path("root"), 1);
    write_catalog(BYTES("\0S\0I\0000:K"), "SORT_ORDER", CELL_PUT, BYTES("\x80\0\0\1"));
    write_catalog(INDEX_HEADER, "ROW_KEY_ORDER_OPTIMIZABLE", CELL_DELETE_COLUMN, BYTES(""));
    shop.sim.now += 3600000;
    shop_set_state(&shop, 'x');
    shop_write(&shop);
}

static void tear_down(void) {
    sim_stop(&shop.sim);
}

static struct run run_command(const char *command, const char *option) {
    sim_sync(&shop.sim);
    return run_rekindle(command, shop.sim.root, "--until", text_of("%lld", (long long)shop.sim.now + 1), option);
}

TestSuite(key_order, .init = set_up, .fini = tear_down);

Test(key_order, an_output_that_resuming_would_spoil_is_refused) {
    struct run run = run_command("plan", "--method=reconcile");
    assert_status(run, STATUS_REFUSED);
    assert_contains(text_of("%s%s", run.out, run.err), "before Phoenix 4.5");
    cr_expect_neq(run_command("verify", "--quiet").status, STATUS_REFUSED);

    shop_set_state(&shop, 'i');
    assert_status(run_command("plan", "--method=reconcile"), 0);
    assert_status(run_command("plan", "--method=full"), STATUS_REFUSED);
}

Test(key_order, after_the_change_only_reconcile_will_do) {
    shop_set_state(&shop, 'i');
    assert_status(run_command("plan", "--method=replay"), 0);
    write_catalog(INDEX_HEADER, "ROW_KEY_ORDER_OPTIMIZABLE", CELL_PUT, BYTES("\1"));
    struct run run = run_command("plan", "--method=replay");
    assert_status(run, STATUS_REFUSED);
    assert_contains(text_of("%s%s", run.out, run.err), "descending");
    assert_status(run_command("plan", "--method=reconcile"), 0);
}
