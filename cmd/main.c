#include "formats/base/error.h"

int main(void) {
    return STATUS_USAGE;
}
