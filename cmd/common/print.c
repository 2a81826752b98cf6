#include "cmd/common/print.h"

#include "formats/base/memory.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>
#include <utf8proc.h>

enum { LINE_WIDTH = 100 };

static enum verbosity current_verbosity;
static atomic_int output_errno; /* of the first write that failed */

/* Keeps the transient line out of the way of everything else. */
static pthread_mutex_t terminal_lock = PTHREAD_MUTEX_INITIALIZER;
static bool transient_shown, results_on_terminal;

void print_set_verbosity(enum verbosity verbosity) {
    current_verbosity = verbosity;
}

enum verbosity print_verbosity(void) {
    return current_verbosity;
}

/* The size of the first character, or 0 if a terminal might do anything with it but show it. */
static size_t printable_size(struct bytes text) {
    if (text.data[0] < 0x80)
        return text.data[0] >= ' ' && text.data[0] != 0x7f;
    utf8proc_int32_t code;
    utf8proc_ssize_t size = utf8proc_iterate(text.data, (utf8proc_ssize_t)text.size, &code);
    if (size <= 0)
        return 0;
    utf8proc_category_t category = utf8proc_category(code);
    bool hidden = category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF ||
                  category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
    return hidden ? 0 : (size_t)size;
}

void buffer_add_printable(struct buffer *buffer, struct bytes text) {
    while (text.size) {
        size_t size = 0;
        while (size < text.size && text.data[size] >= ' ' && text.data[size] <= '~')
            size++;
        size = size ? size : printable_size(text);
        if (size)
            buffer_add(buffer, (struct bytes){text.data, size});
        else
            buffer_printf(buffer, "\\x%02X", text.data[0]);
        text = bytes_after(text, MAX(size, 1));
    }
}

void buffer_add_shell_word(struct buffer *buffer, const char *text) {
    if (*text && !text[strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+.,/:@")]) {
        buffer_add(buffer, bytes_of(text));
        return;
    }
    buffer_add_byte(buffer, '\'');
    for (struct bytes rest = bytes_of(text); rest.size;) {
        size_t size = printable_size(rest);
        if (!size)
            buffer_printf(buffer, "'$'\\x%02X''", rest.data[0]);
        else
            buffer_add(buffer, rest.data[0] == '\'' ? BYTES("'\\''") : (struct bytes){rest.data, size});
        rest = bytes_after(rest, MAX(size, 1));
    }
    buffer_add_byte(buffer, '\'');
}

static bool has_colour(int descriptor) {
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return !(refusal && *refusal) && terminal && strcmp(terminal, "dumb") != 0 && isatty(descriptor);
}

static void add_styled(struct buffer *line, int descriptor, enum style style, struct bytes text) {
    static const char *const codes[] = {
        [STYLE_BOLD] = "1", [STYLE_GOOD] = "32", [STYLE_WARNING] = "33", [STYLE_BAD] = "1;31"};
    bool painted = style != STYLE_PLAIN && has_colour(descriptor);
    if (painted)
        buffer_printf(line, "\033[%sm", codes[style]);
    buffer_add_printable(line, text);
    if (painted)
        buffer_add(line, BYTES("\033[0m"));
}

[[gnu::format(printf, 4, 0)]] static void add_formatted(struct buffer *line, int descriptor, enum style style,
                                                        const char *format, va_list arguments) {
    char *text = nullptr;
    int size = vasprintf(&text, format, arguments);
    if (size < 0)
        memory_exhausted();
    size_t leading = strspn(format, "\n");
    size_t trailing = 0;
    for (size_t end = strlen(format); end > leading && format[end - 1] == '\n'; end--)
        trailing++;
    memset(buffer_extend(line, leading), '\n', leading);
    add_styled(line, descriptor, style, (struct bytes){(uint8_t *)text + leading, (size_t)size - leading - trailing});
    memset(buffer_extend(line, trailing), '\n', trailing);
    free(text);
}

static void erase_transient(void) {
    if (transient_shown)
        (void)fputs("\r\033[K", stderr);
    transient_shown = false;
}

void tell_transient(const char *line) {
    pthread_mutex_lock(&terminal_lock);
    if (*line && !results_on_terminal) {
        (void)fprintf(stderr, "\r%s\033[K", line);
        transient_shown = true;
    } else {
        erase_transient();
    }
    pthread_mutex_unlock(&terminal_lock);
}

static void make_way_for_results(void) {
    if (!isatty(STDOUT_FILENO))
        return;
    pthread_mutex_lock(&terminal_lock);
    results_on_terminal = true;
    erase_transient();
    pthread_mutex_unlock(&terminal_lock);
}

static void note_lost_output(void) {
    int none = 0;
    atomic_compare_exchange_strong(&output_errno, &none, errno ? errno : EIO);
}

static void put(struct bytes bytes) {
    static pthread_once_t first_result = PTHREAD_ONCE_INIT;
    pthread_once(&first_result, make_way_for_results);
    if (bytes.size && fwrite(bytes.data, 1, bytes.size, stdout) != bytes.size)
        note_lost_output();
}

static void put_and_free(struct buffer *line) {
    put(buffer_bytes(line));
    buffer_free(line);
}

void print_part(enum style style, const char *format, ...) {
    struct buffer line = {};
    va_list arguments;
    va_start(arguments, format);
    add_formatted(&line, STDOUT_FILENO, style, format, arguments);
    va_end(arguments);
    put_and_free(&line);
}

void print_line(const char *format, ...) {
    struct buffer line = {};
    va_list arguments;
    va_start(arguments, format);
    add_formatted(&line, STDOUT_FILENO, STYLE_PLAIN, format, arguments);
    va_end(arguments);
    buffer_add_byte(&line, '\n');
    put_and_free(&line);
}

void print_blank_line(void) {
    put(BYTES("\n"));
}

void print_wrapped(size_t column, size_t indent, const char *text) {
    struct buffer lines = {};
    while (*text) {
        size_t gap = strspn(text, " ");
        size_t size = gap + strcspn(text + gap, " ");
        if (gap && column + size > LINE_WIDTH) {
            buffer_printf(&lines, "\n%*s", (int)indent, "");
            column = indent;
            text += gap;
            size -= gap;
        }
        buffer_add_printable(&lines, (struct bytes){(const uint8_t *)text, size});
        column += size;
        text += size;
    }
    buffer_add_byte(&lines, '\n');
    put_and_free(&lines);
}

void print_json(const json_t *value, bool one_line) {
    char *text = memory_checked(json_dumps(value, JSON_ENSURE_ASCII | (one_line ? JSON_COMPACT : JSON_INDENT(2))));
    put(bytes_of(text));
    print_blank_line();
    free(text);
}

bool print_bytes(struct bytes bytes, struct error *error) {
    put(bytes);
    return print_flush(error);
}

bool print_flush(struct error *error) {
    errno = 0;
    if (fflush(stdout) || ferror(stdout))
        note_lost_output();
    return !output_errno || fail(error, STATUS_IO, "cannot write to standard output: %s", strerror(output_errno));
}

bool print_reader_left(void) {
    return output_errno == EPIPE;
}

[[gnu::format(printf, 3, 0)]] static void tell(enum style style, const char *label, const char *format,
                                               va_list arguments) {
    struct buffer line = {};
    add_styled(&line, STDERR_FILENO, style, bytes_of(label));
    add_formatted(&line, STDERR_FILENO, STYLE_PLAIN, format, arguments);
    buffer_add_byte(&line, '\n');
    pthread_mutex_lock(&terminal_lock);
    erase_transient();
    (void)fwrite(line.data, 1, line.size, stderr);
    pthread_mutex_unlock(&terminal_lock);
    buffer_free(&line);
}

#define TELL(least_verbosity, style, label, format)                                                                    \
    do {                                                                                                               \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        if (current_verbosity >= (least_verbosity))                                                                    \
            tell(style, label, format, arguments);                                                                     \
        va_end(arguments);                                                                                             \
    } while (0)

void tell_error(const char *format, ...) {
    TELL(VERBOSITY_QUIET, STYLE_BAD, "rekindle: ", format);
}

void tell_warning(const char *format, ...) {
    TELL(VERBOSITY_QUIET, STYLE_WARNING, "rekindle: warning: ", format);
}

void tell_note(const char *format, ...) {
    TELL(VERBOSITY_NORMAL, STYLE_PLAIN, "rekindle: ", format);
}

void tell_detail(const char *format, ...) {
    TELL(VERBOSITY_VERBOSE, STYLE_PLAIN, "rekindle: ", format);
}
