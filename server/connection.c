#include "server/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static void enter_phase(struct connection *connection, enum phase phase,
                        const struct surroundings *surroundings)
{
    const struct options *options = surroundings->options;
    connection->phase = phase;
    connection->deadline_milliseconds =
        surroundings->now_milliseconds +
        (phase == PHASE_IDLE ? options->idle_milliseconds : options->request_milliseconds);
}

struct connection *connection_new(int socket, const struct surroundings *surroundings)
{
    struct connection *connection = malloc(sizeof *connection);
    if (!connection) {
        close(socket);
        return NULL;
    }
    connection->socket = socket;
    connection->sent = 0;
    connection->exchange = NULL;
    enter_phase(connection, PHASE_IDLE, surroundings);
    return connection;
}

void connection_free(struct connection *connection)
{
    close(connection->socket);
    free(connection->exchange);
    free(connection);
}

/* Most requests come whole and are answered at once, so all connections can take turns with one
 * exchange. That one stays in the CPU's cache, and an idle connection needs next to no memory. */
static bool borrow_exchange(struct connection *connection, struct surroundings *surroundings)
{
    connection->exchange =
        surroundings->spare ? surroundings->spare : malloc(sizeof *connection->exchange);
    surroundings->spare = NULL;
    if (connection->exchange) {
        exchange_start(connection->exchange);
    }
    return connection->exchange;
}

static void return_exchange(struct connection *connection, struct surroundings *surroundings)
{
    free(surroundings->spare);
    surroundings->spare = connection->exchange;
    connection->exchange = NULL;
}

static bool may_try_again(void)
{
    return errno == EAGAIN || errno == EINTR;
}

/* Returns false when the client has gone, or will send no more. */
static bool receive_input(struct connection *connection, enum io io)
{
    struct buffer *input = &connection->exchange->input;
    char *end = input->bytes + input->length;
    size_t room = input->capacity - input->length;
    ssize_t count = io == IO_SEND ? recv(connection->socket, end, room, 0)
                                  : read(connection->socket, end, room);
    if (count <= 0) {
        return count < 0 && may_try_again();
    }
    input->length += (size_t)count;
    return true;
}

/* Empties the output if the socket takes all of it. Returns false when the client has gone. */
static bool send_output(struct connection *connection, enum io io)
{
    struct buffer *output = &connection->exchange->output;
    const char *start = output->bytes + connection->sent;
    size_t length = output->length - connection->sent;
    ssize_t count = io == IO_SEND ? send(connection->socket, start, length, MSG_NOSIGNAL)
                                  : write(connection->socket, start, length);
    if (count < 0) {
        return may_try_again();
    }
    connection->sent += (size_t)count;
    if (connection->sent == output->length) {
        connection->sent = 0;
        output->length = 0;
    }
    return true;
}

static enum phase next_phase(const struct exchange *exchange)
{
    if (exchange->output.length > 0) {
        return PHASE_WRITING;
    }
    if (exchange->is_over) {
        return PHASE_LINGERING;
    }
    return exchange_is_mid_request(exchange) ? PHASE_READING : PHASE_IDLE;
}

static void answer_requests(struct connection *connection, const struct surroundings *surroundings)
{
    struct exchange *exchange = connection->exchange;
    size_t answered = 0;
    do {
        answered += exchange_answer(exchange, &surroundings->date);
        if (exchange->output.length == 0) {
            break;
        }
        if (!send_output(connection, surroundings->options->io)) {
            connection->phase = PHASE_DONE;
            return;
        }
    } while (exchange->output.length == 0 && exchange->input.length > 0);

    enum phase phase = next_phase(exchange);
    if (phase == PHASE_LINGERING && connection->phase != PHASE_LINGERING) {
        shutdown(connection->socket, SHUT_WR);
    }
    /* Only a whole request earns more time, so a client cannot stay by sending a trickle. */
    if (phase != connection->phase || answered > 0) {
        enter_phase(connection, phase, surroundings);
    }
}

bool connection_advance(struct connection *connection, struct surroundings *surroundings)
{
    if ((!connection->exchange && !borrow_exchange(connection, surroundings)) ||
        (connection->phase != PHASE_WRITING &&
         !receive_input(connection, surroundings->options->io))) {
        connection->phase = PHASE_DONE;
        return false;
    }
    const struct buffer *input = &connection->exchange->input;
    bool was_filled = input->length == input->capacity;
    answer_requests(connection, surroundings);
    if (connection->phase == PHASE_IDLE) {
        return_exchange(connection, surroundings);
    }
    return was_filled;
}

void connection_time_out(struct connection *connection, const struct surroundings *surroundings)
{
    if (connection->phase == PHASE_READING) {
        exchange_time_out(connection->exchange, &surroundings->date);
        answer_requests(connection, surroundings);
    } else {
        connection->phase = PHASE_DONE;
    }
}
