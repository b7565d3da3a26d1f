#include "server/response.h"

#include "server/json.h"

#define GREETING "Hello, World!"

struct route {
    const char *path;
    const char *content_type;
    void (*write_body)(struct buffer *body);
};

static void write_json(struct buffer *body)
{
    const struct json_member message = {"message", GREETING};
    json_write_object(body, &message, 1);
}

static void write_plaintext(struct buffer *body)
{
    buffer_add_string(body, GREETING);
}

static const struct route routes[] = {
    {"/json", "application/json", write_json},
    {"/plaintext", "text/plain", write_plaintext},
};

static const char *const status_lines[] = {
    [STATUS_OK] = "200 OK",
    [STATUS_BAD_REQUEST] = "400 Bad Request",
    [STATUS_NOT_FOUND] = "404 Not Found",
    [STATUS_METHOD_NOT_ALLOWED] = "405 Method Not Allowed",
    [STATUS_REQUEST_TIMEOUT] = "408 Request Timeout",
    [STATUS_URI_TOO_LONG] = "414 URI Too Long",
    [STATUS_HEADERS_TOO_LARGE] = "431 Request Header Fields Too Large",
    [STATUS_VERSION_NOT_SUPPORTED] = "505 HTTP Version Not Supported",
};

/* Sets `route` where the result is STATUS_OK. */
static enum status find_route(const struct request *request, const struct route **route)
{
    if (request->status != STATUS_OK) {
        return request->status;
    }
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++) {
        if (span_is(request->path, routes[i].path)) {
            *route = &routes[i];
            return request->method == METHOD_OTHER ? STATUS_METHOD_NOT_ALLOWED : STATUS_OK;
        }
    }
    return STATUS_NOT_FOUND;
}

void response_write(struct buffer *output, const struct request *request, const struct date *date)
{
    char storage[RESPONSE_LIMIT / 4];
    struct buffer body = {.bytes = storage, .capacity = sizeof storage};
    const struct route *route = NULL;
    enum status status = find_route(request, &route);
    if (status == STATUS_OK) {
        route->write_body(&body);
    } else {
        buffer_add_string(&body, status_lines[status]);
        buffer_add_string(&body, "\n");
    }

    buffer_add_string(output, "HTTP/1.1 ");
    buffer_add_string(output, status_lines[status]);
    buffer_add_string(output, "\r\nServer: Flamerig\r\nDate: ");
    buffer_add(output, date->text, sizeof date->text - 1);
    buffer_add_string(output, "\r\nContent-Type: ");
    buffer_add_string(output, status == STATUS_OK ? route->content_type : "text/plain");
    buffer_add_string(output, "\r\nContent-Length: ");
    buffer_add_number(output, body.length);
    if (status == STATUS_METHOD_NOT_ALLOWED) {
        buffer_add_string(output, "\r\nAllow: GET, HEAD");
    }
    if (!request->keeps_alive) {
        buffer_add_string(output, "\r\nConnection: close");
    } else if (request->is_version_1_0) {
        buffer_add_string(output, "\r\nConnection: keep-alive");
    }
    buffer_add_string(output, "\r\n\r\n");
    if (request->method != METHOD_HEAD) {
        buffer_add(output, body.bytes, body.length);
    }
}
