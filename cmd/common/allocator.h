#pragma once

/* From now on a failed allocation anywhere in the process, libraries included, goes to memory_exhausted. Call it before
 * starting threads. It does nothing under a sanitizer. */
void allocator_guard(void);
