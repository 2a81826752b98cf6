/* One binary serves every target: $FUZZ_TARGET names it. */
#include "tests/fuzz/targets/targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size); // NOLINT(misc-use-internal-linkage): libFuzzer calls it

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static fuzz_target *target;
    if (!target) {
        const char *name = getenv("FUZZ_TARGET");
        require(name && (target = fuzz_target_named(name)));
    }
    fuzz_run(target, (struct bytes){data, size});
    return 0;
}
