/* Finds the packet sockets that are offered IP traffic, and the processes that own them. */
#include "collector/doctor/inspectors.h"

#include <linux/if_ether.h>
#include <stdlib.h>
#include <string.h>

/* The columns of /proc/net/packet. */
enum {
    COLUMN_PROTOCOL = 3,
    COLUMN_RUNNING = 5,
    COLUMN_USER = 7,
    COLUMN_INODE,
    COLUMNS
};

/* A socket for any other protocol, such as ARP or LLDP, never meets a server's traffic. */
static const struct {
    unsigned long protocol;
    const char *sees;
} costly_protocols[] = {
    {ETH_P_ALL, "every packet"},
    {ETH_P_IP, "incoming IPv4"},
    {ETH_P_IPV6, "incoming IPv6"},
};

struct packet_socket {
    const char *sees;
    unsigned long user;
    unsigned long inode;
    const struct inspection_process *owner;
};

struct packet_sockets {
    ARRAY(struct packet_socket) costly;
    size_t harmless;
};

static bool parse_socket(struct packet_sockets *sockets, char *line)
{
    unsigned long columns[COLUMNS] = {0};
    line += strcspn(line, " \t");
    for (int i = 1; i < COLUMNS; i++) {
        char *start = line;
        columns[i] = strtoul(start, &line, i == COLUMN_PROTOCOL ? 16 : 10);
        if (line == start) {
            return false;
        }
    }
    for (size_t i = 0; i < COUNT_OF(costly_protocols); i++) {
        if (columns[COLUMN_RUNNING] && columns[COLUMN_PROTOCOL] == costly_protocols[i].protocol) {
            ARRAY_PUSH(sockets->costly, {costly_protocols[i].sees, columns[COLUMN_USER],
                                         columns[COLUMN_INODE], NULL});
            return true;
        }
    }
    sockets->harmless++;
    return true;
}

/* Returns how many sockets it found the owner of. */
static size_t find_owned_sockets(struct inspection *inspection,
                                 const struct inspection_process *process,
                                 struct packet_sockets *sockets)
{
    static const char prefix[] = "socket:[";
    size_t owned = 0;
    struct host_names files = host_list(&inspection->files, "proc/%d/fd", process->pid);
    for (size_t i = 0; i < files.names.count; i++) {
        const char *link =
            host_read_link(&inspection->files, "proc/%d/fd/%s", process->pid, files.names.items[i]);
        if (!link || strncmp(link, prefix, strlen(prefix)) != 0) {
            continue;
        }
        unsigned long inode = strtoul(link + strlen(prefix), NULL, 10);
        for (size_t j = 0; j < sockets->costly.count; j++) {
            struct packet_socket *socket = &sockets->costly.items[j];
            if (socket->inode == inode && !socket->owner) {
                socket->owner = process;
                owned++;
            }
        }
    }
    host_names_release(&files);
    return owned;
}

static void describe_sockets(struct inspection *inspection, struct packet_sockets *sockets)
{
    size_t unowned = sockets->costly.count;
    for (size_t i = 0; i < inspection->processes.count && unowned > 0; i++) {
        unowned -= find_owned_sockets(inspection, &inspection->processes.items[i], sockets);
    }
    if (unowned > 0 && inspection_is_live(inspection)) {
        doctor_set_needs_root(inspection->facts, CHECK_PACKET_SOCKETS,
                              "who owns each packet socket");
    }
    struct listing listing = {0};
    for (size_t i = 0; i < sockets->costly.count; i++) {
        const struct packet_socket *socket = &sockets->costly.items[i];
        if (socket->owner) {
            listing_add(&listing, "%s (pid %d) sees %s", socket->owner->name, socket->owner->pid,
                        socket->sees);
        } else {
            listing_add(&listing, "a process of uid %lu (socket inode %lu) sees %s", socket->user,
                        socket->inode, socket->sees);
        }
    }
    listing_finish(&listing, inspection, DOCTOR_PACKET_SOCKETS);
    doctor_fact_format(inspection->facts, DOCTOR_PACKET_HARMLESS, "%zu", sockets->harmless);
}

void inspect_packet_sockets(struct inspection *inspection, const char *table)
{
    struct packet_sockets sockets = {0};
    char *text = host_read(&inspection->files, "%s", table);
    const char *heading = host_next_line(&text);
    bool understood = heading && strstr(heading, "Proto");
    for (char *line; heading && (line = host_next_line(&text));) {
        understood &= parse_socket(&sockets, line);
    }
    if (understood || sockets.costly.count > 0) {
        describe_sockets(inspection, &sockets);
    } else {
        inspection_explain_failed_read(inspection, CHECK_PACKET_SOCKETS);
    }
    free(sockets.costly.items);
}
