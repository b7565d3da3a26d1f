#include "cli/terminal.h"

#include "cli/verb.h"
#include "model/base/escape.h"
#include "model/base/memory.h"
#include "model/base/text.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BAR_WIDTH = 24
};

#define ERASE_LINE "\r\033[K"

bool terminal_has_colour(FILE *stream)
{
    const char *refused = getenv("NO_COLOR");
    const char *kind = getenv("TERM");
    /* errno may still hold why a write to standard output failed. */
    int number = errno;
    bool is_terminal = isatty(fileno(stream));
    errno = number;
    return is_terminal && !(refused && *refused) && !(kind && strcmp(kind, "dumb") == 0);
}

static void add_escaped(struct text *line, const char *message, const char *newline)
{
    const struct escape_rule rules[] = {
        {'\n', '\n', ESCAPE_REPLACE, .replacement = newline},
        {0x00, 0x7f, .style = ESCAPE_HEX_BYTES},  /* ASCII's control characters */
        {0x80, 0x9f, .style = ESCAPE_CODE_POINT}, /* the C1 controls */
        {0},
    };
    escape_add(line, span_of(message), rules);
}

static void print_line(const char *lead, const char *message, const char *newline)
{
    struct text line = {0};
    text_add_string(&line, lead);
    add_escaped(&line, message, newline);
    terminal_erase_progress();
    fprintf(stderr, "%s\n", text_string(&line));
    text_release(&line);
}

void terminal_warn(const struct error *err)
{
    print_line("profile: ", err->cause, "\n  ");
    if (err->remedy[0]) {
        print_line("  ", err->remedy, "\n  ");
    }
}

int terminal_fail(const struct error *err)
{
    terminal_warn(err);
    return EXIT_ERROR;
}

void terminal_say(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *message = string_format_list(format, values);
    va_end(values);
    print_line("", message, "\n");
    free(message);
}

void terminal_progress(double fraction, const char *label)
{
    if (!terminal_has_colour(stderr)) {
        return;
    }
    struct text line = {0};
    if (fraction >= 0) {
        text_add_char(&line, '[');
        for (int i = 0; i < BAR_WIDTH; i++) {
            text_add_char(&line, i < fraction * BAR_WIDTH ? '#' : '.');
        }
        text_add_string(&line, "] ");
    }
    add_escaped(&line, label, " ");
    /* With wrapping off, a long label cannot spill onto a line that is never erased. */
    fprintf(stderr, ERASE_LINE "\033[?7l%s\033[?7h", text_string(&line));
    text_release(&line);
}

void terminal_erase_progress(void)
{
    if (terminal_has_colour(stderr)) {
        fputs(ERASE_LINE, stderr);
    }
}

bool terminal_finish_output(struct error *err)
{
    if (fflush(stdout) == 0 && !ferror(stdout)) {
        return true;
    }
    /* A stream remembers that a write failed, but not why, and errno may be a later call's. */
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO || errno == EBADF) {
        error_from_errno(err, "cannot write to standard output");
    } else {
        error_set(err, "cannot write to standard output");
    }
    struct pollfd output = {.fd = STDOUT_FILENO};
    bool reader_left = poll(&output, 1, 0) > 0 && (output.revents & (POLLERR | POLLHUP));
    return reader_left ||
           error_remedy(err, "The output is incomplete. Make room, or send it elsewhere.");
}
