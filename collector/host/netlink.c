#include "collector/host/netlink.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    LARGEST_HEADER = 64,
    LARGEST_DATAGRAM = 32768, /* the kernel fills no more for a dump */
    TIMEOUT_SECONDS = 2,
    MORE_TO_COME = -1,
};

const void *netlink_body(const struct nlmsghdr *message, size_t size)
{
    return message->nlmsg_len >= NLMSG_LENGTH(size) ? NLMSG_DATA(message) : NULL;
}

static const void *find_attribute(const char *bytes, size_t offset, size_t end, int type)
{
    while (offset + sizeof(struct nlattr) <= end) {
        const struct nlattr *attribute = (const void *)(bytes + offset);
        if (attribute->nla_len < sizeof *attribute || attribute->nla_len > end - offset) {
            return NULL;
        }
        if ((attribute->nla_type & NLA_TYPE_MASK) == type) {
            return attribute + 1;
        }
        offset += NLMSG_ALIGN(attribute->nla_len);
    }
    return NULL;
}

const void *netlink_attribute(const struct nlmsghdr *message, size_t header_size, int type)
{
    return find_attribute((const char *)message, NLMSG_SPACE(header_size), message->nlmsg_len,
                          type);
}

static size_t size_of_value(const void *value)
{
    return ((const struct nlattr *)value)[-1].nla_len - sizeof(struct nlattr);
}

const void *netlink_nested(const void *outer, const void *previous, int type)
{
    size_t offset = previous ? (size_t)((const char *)previous - (const char *)outer) +
                                   NLMSG_ALIGN(size_of_value(previous))
                             : 0;
    return outer ? find_attribute(outer, offset, size_of_value(outer), type) : NULL;
}

static int take_datagram(const struct netlink_query *query, const char *bytes, size_t length)
{
    for (size_t offset = 0; offset + sizeof(struct nlmsghdr) <= length;) {
        const struct nlmsghdr *message = (const void *)(bytes + offset);
        if (message->nlmsg_len < sizeof *message || message->nlmsg_len > length - offset) {
            return EBADMSG;
        }
        if (message->nlmsg_type == NLMSG_ERROR || message->nlmsg_type == NLMSG_DONE) {
            const int *status = netlink_body(message, sizeof *status);
            return status ? -*status : 0;
        }
        query->on_reply(message, query->context);
        if (!(message->nlmsg_flags & NLM_F_MULTI)) {
            return 0;
        }
        offset += NLMSG_ALIGN(message->nlmsg_len);
    }
    return MORE_TO_COME;
}

int netlink_run(const struct netlink_query *query)
{
    int channel = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, query->protocol);
    if (channel < 0) {
        return errno;
    }
    struct timeval timeout = {.tv_sec = TIMEOUT_SECONDS};
    setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    struct {
        struct nlmsghdr header;
        char body[LARGEST_HEADER];
    } request = {.header = {.nlmsg_len = (uint32_t)NLMSG_LENGTH(query->header_size),
                            .nlmsg_type = query->type,
                            .nlmsg_flags = NLM_F_REQUEST | query->flags,
                            .nlmsg_seq = 1}};
    int result = send(channel, &request, request.header.nlmsg_len, 0) < 0 ? errno : MORE_TO_COME;
    while (result == MORE_TO_COME) {
        _Alignas(struct nlmsghdr) char datagram[LARGEST_DATAGRAM];
        ssize_t length = recv(channel, datagram, sizeof datagram, 0);
        result = length < 0 ? errno : take_datagram(query, datagram, (size_t)length);
    }
    close(channel);
    return result;
}
