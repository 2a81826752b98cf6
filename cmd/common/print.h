/* Results go to standard output and messages to standard error. Unless said otherwise, control characters and invalid
 * UTF-8 are shown as \xNN, so text from inputs may be passed as it is. Only a format's own leading and trailing
 * newlines break the line. A failed write to standard output ends the run with STATUS_IO when the command returns. */
#pragma once

#include "formats/base/buffer.h"
#include "formats/base/error.h"

#include <jansson.h>

enum verbosity { VERBOSITY_QUIET = -1, VERBOSITY_NORMAL, VERBOSITY_VERBOSE };
enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_GOOD, STYLE_WARNING, STYLE_BAD };

#define PRINTS(format_at) [[gnu::format(printf, format_at, (format_at) + 1)]]

void print_set_verbosity(enum verbosity verbosity);
enum verbosity print_verbosity(void);

/* Part of a line. Styles show only on a terminal, and not under NO_COLOR. */
PRINTS(2) void print_part(enum style style, const char *format, ...);
PRINTS(1) void print_line(const char *format, ...);
void print_blank_line(void);
/* Ends a line that has `column` characters so far with the text, folded at spaces onto lines indented by `indent`. */
void print_wrapped(size_t column, size_t indent, const char *text);
/* In ASCII, on one line or indented. */
void print_json(const json_t *value, bool one_line);
/* Unescaped and unbuffered, for bulk output. Fails at once, so that a dump into a closed pipe stops. */
bool print_bytes(struct bytes bytes, struct error *error);
/* Fails if anything printed so far was lost. */
bool print_flush(struct error *error);
/* Whether the loss was only that the reader went away, as `head` does. */
bool print_reader_left(void);

/* Each is one line on standard error, from any thread. */
PRINTS(1) void tell_error(const char *format, ...);
PRINTS(1) void tell_warning(const char *format, ...);
PRINTS(1) void tell_note(const char *format, ...);   /* not under --quiet */
PRINTS(1) void tell_detail(const char *format, ...); /* only under --verbose */
/* Shows a line on standard error that the next output of any kind replaces; "" takes it away. */
void tell_transient(const char *line);

/* Appends the text, escaped as above. */
void buffer_add_printable(struct buffer *buffer, struct bytes text);
/* Appends the text as one word that a shell reads back unchanged, and that is safe to print. */
void buffer_add_shell_word(struct buffer *buffer, const char *text);
