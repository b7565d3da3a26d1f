/* The first byte sets the size of the pieces in which the rest arrives. However a stream is cut,
 * it must get the same answers. */
#include "model/base/text.h"
#include "server/exchange.h"

#include <stdlib.h>
#include <sys/param.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct text converse(struct span stream, size_t piece)
{
    struct text answers = {0};
    struct date date = {0};
    date_set(&date, 0);
    struct exchange *exchange = malloc(sizeof *exchange);
    assert(exchange);
    exchange_start(exchange);
    for (size_t offset = 0; offset < stream.length;) {
        size_t room = exchange->input.capacity - exchange->input.length;
        size_t length = MIN(MIN(piece, room), stream.length - offset);
        assert(length > 0);
        buffer_add(&exchange->input, stream.bytes + offset, length);
        offset += length;
        while (exchange_answer(exchange, &date) > 0) {
            text_add(&answers, exchange->output.bytes, exchange->output.length);
            exchange->output.length = 0;
        }
    }
    exchange_time_out(exchange, &date);
    text_add(&answers, exchange->output.bytes, exchange->output.length);
    free(exchange);
    return answers;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0) {
        return 0;
    }
    struct span stream = {(const char *)data + 1, size - 1};
    struct text whole = converse(stream, SIZE_MAX);
    struct text in_pieces = converse(stream, 1 + data[0] + size / 64);
    assert(strcmp(text_string(&whole), text_string(&in_pieces)) == 0);
    assert(whole.length == 0 || strncmp(whole.bytes, "HTTP/1.1 ", 9) == 0);
    text_release(&whole);
    text_release(&in_pieces);
    return 0;
}
