#pragma once

#define REKINDLE_VERSION "0.1.0"

/* Of the --json envelope. Fields may be added without raising it. */
enum { REPORT_VERSION = 1 };
