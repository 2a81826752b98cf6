#pragma once

#include "formats/base/arena.h"

/* Holds what the helpers return. */
extern struct arena support_arena;
