/* One query to the kernel over netlink, for the state that no file shows. */
#pragma once

#include <linux/netlink.h>
#include <stddef.h>
#include <stdint.h>

struct netlink_query {
    int protocol;
    uint16_t type;
    uint16_t flags;
    size_t header_size; /* of the protocol's own header, which is sent as zeros */
    void (*on_reply)(const struct nlmsghdr *message, void *context);
    void *context;
};

/* Returns 0, or an errno. */
int netlink_run(const struct netlink_query *query);

/* The message's body, or NULL if it is shorter than `size`. */
const void *netlink_body(const struct nlmsghdr *message, size_t size);
/* The value of an attribute that follows a header of that size; NULL if there is none. */
const void *netlink_attribute(const struct nlmsghdr *message, size_t header_size, int type);
/* The value of the next attribute of that type within the value `outer`, after the value
 * `previous`. Either may be NULL. */
const void *netlink_nested(const void *outer, const void *previous, int type);
