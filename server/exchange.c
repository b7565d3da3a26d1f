#include "server/exchange.h"

#include "server/response.h"

void exchange_start(struct exchange *exchange)
{
    /* The storage is left alone, so that pages which are never needed cost no memory. */
    exchange->input = (struct buffer){exchange->input_storage, 0, REQUEST_HEAD_LIMIT};
    exchange->output = (struct buffer){exchange->output_storage, 0, EXCHANGE_OUTPUT_CAPACITY};
    exchange->body_to_skip = 0;
    exchange->is_over = false;
}

/* Returns how many of the available bytes belong to the last request's body. */
static size_t skip_body(struct exchange *exchange, size_t available)
{
    size_t length = exchange->body_to_skip < available ? exchange->body_to_skip : available;
    exchange->body_to_skip -= length;
    return length;
}

size_t exchange_answer(struct exchange *exchange, const struct date *date)
{
    struct buffer *input = &exchange->input;
    struct buffer *output = &exchange->output;
    size_t answered = 0;
    size_t used = skip_body(exchange, input->length);
    while (used < input->length && !exchange->is_over &&
           output->capacity - output->length >= RESPONSE_LIMIT) {
        struct request request;
        if (!request_parse(&request, (struct span){input->bytes + used, input->length - used})) {
            break;
        }
        response_write(output, &request, date);
        answered++;
        exchange->is_over = !request.keeps_alive;
        exchange->body_to_skip = request.body_length;
        used += request.head_length;
        used += skip_body(exchange, input->length - used);
    }
    input->length = exchange->is_over ? 0 : input->length - used;
    memmove(input->bytes, input->bytes + used, input->length);
    return answered;
}

bool exchange_is_mid_request(const struct exchange *exchange)
{
    return exchange->input.length > 0 || exchange->body_to_skip > 0;
}

void exchange_time_out(struct exchange *exchange, const struct date *date)
{
    if (exchange->input.length > 0) {
        const struct request late = {.status = STATUS_REQUEST_TIMEOUT};
        response_write(&exchange->output, &late, date);
    }
    exchange->input.length = 0;
    exchange->is_over = true;
}
