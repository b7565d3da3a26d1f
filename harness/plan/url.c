#include "harness/plan/url.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

static bool take(const char **cursor, const char *word)
{
    bool found = strncmp(*cursor, word, strlen(word)) == 0;
    *cursor += found ? strlen(word) : 0;
    return found;
}

static bool take_host(const char **cursor, struct url *url)
{
    if (take(cursor, "{address}")) {
        return true;
    }
    bool bracketed = take(cursor, "[");
    size_t length = strspn(*cursor, bracketed ? ALPHANUMERIC ".:" : ALPHANUMERIC "._-");
    if (length == 0 || length >= sizeof url->host) {
        return false;
    }
    memcpy(url->host, *cursor, length);
    *cursor += length;
    return !bracketed || take(cursor, "]");
}

static bool take_port(const char **cursor, struct url *url)
{
    if (!take(cursor, ":")) {
        url->port = strcmp(url->scheme, "https") == 0 ? 443 : 80;
        return true;
    }
    if (take(cursor, "{port}")) {
        return true;
    }
    char *end = NULL;
    long port = strtol(*cursor, &end, 10);
    if (!isdigit((unsigned char)**cursor) || port < 1 || port > 65535) {
        return false;
    }
    url->port = (int)port;
    *cursor = end;
    return true;
}

bool url_parse(struct url *url, const char *string)
{
    *url = (struct url){.scheme = "http"};
    if (string[0] != '/') {
        if (take(&string, "https://")) {
            snprintf(url->scheme, sizeof url->scheme, "https");
        } else if (!take(&string, "http://")) {
            return false;
        }
        if (!take_host(&string, url) || !take_port(&string, url)) {
            return false;
        }
    }
    url->target = string;
    return *string == '\0' || *string == '/';
}

bool url_check(const char *string, struct error *err)
{
    struct url url;
    if (url_parse(&url, string)) {
        return true;
    }
    error_set(err, "\"%s\" is not a URL", string);
    return error_remedy(err, "Write a path such as /json, or http://{address}:{port}/json.");
}

bool address_check(const char *address, struct error *err)
{
    if (address[strspn(address, ALPHANUMERIC ".:_-")] == '\0') {
        return true;
    }
    error_set(err, "\"%s\" is not an address", address);
    return error_remedy(err, "Give the IP address or the name at which the load finds the server.");
}

bool address_is_loopback(const char *address)
{
    return strncmp(address, "127.", 4) == 0 || strcmp(address, "::1") == 0 ||
           strcmp(address, "localhost") == 0;
}

bool header_starts(const char *text)
{
    size_t length = strspn(text, ALPHANUMERIC "-_");
    return length > 0 && text[length] == ':' && text[length + 1] != '/';
}
