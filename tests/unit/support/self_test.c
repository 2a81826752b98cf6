#include "tests/unit/support/support.h"

Test(support, a_case_unpacks_and_its_listing_parses) {
    struct cell_listing cells =
        parse_cells(read_text(text_of("%s/after/SHOP.BY_CUSTOMER.cells", unpack_case("first"))));
    cr_assert_gt(cells.count, 2);
    cr_expect_eq(cells.items[0].cell.type, CELL_DELETE_FAMILY);
    cr_expect_eq(cells.items[1].cell.timestamp, 1798896723227);
    cr_expect(bytes_equal(cells.items[2].cell.qualifier, BYTES("\x80\x0b")));
}
