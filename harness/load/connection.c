#include "harness/load/connection.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

void connection_close(struct connection *connection)
{
    if (connection->socket >= 0) {
        close(connection->socket);
    }
    connection->socket = -1;
    connection->busy = false;
}

static enum exchange fail(struct connection *connection, const char *failure)
{
    connection->failure = failure;
    connection_close(connection);
    return EXCHANGE_FAILED;
}

static bool open_socket(struct connection *connection, const struct connection_context *context)
{
    const struct load_target *target = context->target;
    connection->reused = false;
    connection->socket =
        socket(target->address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    /* Edge-triggered, so that no request has to change what is watched. */
    struct epoll_event watch = {EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, {.ptr = connection}};
    const struct sockaddr *address = (const struct sockaddr *)&target->address;
    return connection->socket >= 0 &&
           setsockopt(connection->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0 &&
           (connect(connection->socket, address, target->address_length) == 0 ||
            errno == EINPROGRESS) &&
           epoll_ctl(context->epoll, EPOLL_CTL_ADD, connection->socket, &watch) == 0;
}

/* A server may close an idle connection at any moment, even as a request is on its way. That
 * request is sent once more, on a new connection. */
static enum exchange lose(struct connection *connection, struct connection_context *context,
                          const char *failure)
{
    if (!connection->reused || connection->heard) {
        return fail(connection, failure);
    }
    connection_close(connection);
    return connection_send(connection, context);
}

static enum exchange write_request(struct connection *connection,
                                   struct connection_context *context)
{
    const struct load_target *target = context->target;
    ssize_t count = send(connection->socket, target->request + connection->sent,
                         target->request_length - connection->sent, MSG_NOSIGNAL);
    if (count < 0) {
        return errno == EAGAIN ? EXCHANGE_PENDING : lose(connection, context, strerror(errno));
    }
    connection->sent += (size_t)count;
    return EXCHANGE_PENDING;
}

enum exchange connection_send(struct connection *connection, struct connection_context *context)
{
    if (connection->socket < 0 && !open_socket(connection, context)) {
        return fail(connection, strerror(errno));
    }
    connection->busy = true;
    connection->sent = 0;
    connection->heard = connection->complete = false;
    http_parser_init(&connection->parser, HTTP_RESPONSE);
    connection->parser.data = connection;
    return write_request(connection, context);
}

static int end_message(http_parser *parser)
{
    struct connection *connection = parser->data;
    bool interim =
        parser->status_code / 100 == 1 && parser->status_code != HTTP_STATUS_SWITCHING_PROTOCOLS;
    if (!interim) {
        connection->complete = true;
        connection->status = parser->status_code;
        connection->keep_alive = http_should_keep_alive(parser) && !parser->upgrade;
        http_parser_pause(parser, 1);
    }
    return 0;
}

/* No bytes stand for the end of the stream, which also ends an answer that has no length. */
static enum exchange parse(struct connection *connection, struct connection_context *context,
                           size_t length)
{
    static const http_parser_settings settings = {.on_message_complete = end_message};
    size_t used = http_parser_execute(&connection->parser, &settings, context->buffer, length);
    connection->heard |= length > 0;
    if (connection->complete) {
        connection->busy = false;
        connection->reused = true;
        /* Bytes past the answer would be taken for the next one. */
        if (!connection->keep_alive || used < length) {
            connection_close(connection);
        }
        return EXCHANGE_ANSWERED;
    }
    if (length == 0) {
        return lose(connection, context, "the server closed a connection before it had answered");
    }
    return HTTP_PARSER_ERRNO(&connection->parser) == HPE_OK
               ? EXCHANGE_PENDING
               : fail(connection, "the server's answer is not valid HTTP/1.1");
}

static enum exchange read_answer(struct connection *connection, struct connection_context *context,
                                 bool closing)
{
    for (;;) {
        ssize_t count = recv(connection->socket, context->buffer, RECEIVE_SIZE, 0);
        if (count < 0) {
            return errno == EAGAIN ? EXCHANGE_PENDING : lose(connection, context, strerror(errno));
        }
        enum exchange exchange = parse(connection, context, (size_t)count);
        /* A short read has emptied the socket, but for an end that brings no further event. */
        if (exchange != EXCHANGE_PENDING || count == 0 || (count < RECEIVE_SIZE && !closing)) {
            return exchange;
        }
    }
}

enum exchange connection_advance(struct connection *connection, struct connection_context *context,
                                 uint32_t events)
{
    bool closing = events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR);
    bool readable = closing || (events & EPOLLIN);
    if (!connection->busy) {
        if (readable) {
            connection_close(connection);
        }
        return EXCHANGE_PENDING;
    }
    if (!readable) {
        bool unsent = connection->sent < context->target->request_length;
        return unsent ? write_request(connection, context) : EXCHANGE_PENDING;
    }
    enum exchange exchange = read_answer(connection, context, closing);
    if (exchange == EXCHANGE_ANSWERED && closing) {
        connection_close(connection);
    }
    return exchange;
}
