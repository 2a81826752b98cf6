/* uthash, running out of memory as everything else does. */
#pragma once

#include "formats/base/memory.h"

#define uthash_fatal(message) memory_exhausted()
#include <uthash.h>
