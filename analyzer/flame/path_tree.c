/* Siblings of the two sides pair off by symbol. One that is left over may be a host: a frame that
 * was inserted above some of the other side's, or that took the place of one. Those become its
 * guests, and are paired with its children in turn. */
#include "analyzer/flame/path_tree.h"

#include <math.h>
#include <stdlib.h>

/* With less, the other side may lack a frame by chance. */
static const double LEAST_HOST_SHARE = 0.002;
static const uint64_t FEWEST_HOST_SAMPLES = 5;
/* A share counts as slight beside one that is this many times as large. */
static const double SLIGHT = 8;

enum {
    LONGEST_DETOUR = 24
};

struct sibling {
    uint32_t node;
    int side;
    double share;
    uint32_t twin; /* the other side's node of the same symbol, or 0 */
    bool may_host;
};

struct lists {
    uint32_t first[2];
};

/* The symbols a little way beyond a node, and the part of the node that each holds. */
struct outlook {
    double *parts; /* by symbol */
    ARRAY(uint32_t) symbols;
};

struct matcher {
    struct path_tree *tree;
    struct path_node *nodes;
    bool pure;
    bool *placed;           /* by node */
    uint32_t *of_symbol[2]; /* the node among the siblings, or 0 */
    struct outlook outlooks[2];
    ARRAY(struct sibling) siblings;
    ARRAY(struct lists) pending;
};

static void look_on(const struct matcher *matcher, uint32_t node, double whole, int depth,
                    struct outlook *outlook)
{
    const struct path_node *nodes = matcher->nodes;
    for (uint32_t child = nodes[node].first_child; child; child = nodes[child].next) {
        if (outlook->parts[nodes[child].symbol] == 0) {
            ARRAY_PUSH(outlook->symbols, nodes[child].symbol);
        }
        outlook->parts[nodes[child].symbol] += nodes[child].share / whole;
        if (depth < LONGEST_DETOUR && nodes[child].share * SLIGHT >= whole) {
            look_on(matcher, child, whole, depth + 1, outlook);
        }
    }
}

static const struct outlook *look_beyond(struct matcher *matcher, const struct sibling *sibling)
{
    struct outlook *outlook = &matcher->outlooks[sibling->side];
    while (outlook->symbols.count > 0) {
        outlook->parts[outlook->symbols.items[--outlook->symbols.count]] = 0;
    }
    look_on(matcher, sibling->node, sibling->share, 1, outlook);
    return outlook;
}

/* The share beyond a node that soon reaches a function of the other outlook. */
static double share_reaching(const struct path_node *nodes, uint32_t node, double whole, int depth,
                             const struct outlook *other)
{
    double share = 0;
    for (uint32_t child = nodes[node].first_child; child; child = nodes[child].next) {
        if (nodes[child].is_named && other->parts[nodes[child].symbol] > 0) {
            share += nodes[child].share;
        } else if (depth < LONGEST_DETOUR && nodes[child].share * SLIGHT >= whole) {
            share += share_reaching(nodes, child, whole, depth + 1, other);
        }
    }
    return share;
}

static bool mostly_reaches(const struct matcher *matcher, const struct sibling *sibling,
                           const struct outlook *other)
{
    return 2 * share_reaching(matcher->nodes, sibling->node, sibling->share, 1, other) >=
           sibling->share;
}

/* From 0 to 1. */
static double likeness(const struct outlook *one, const struct outlook *other)
{
    double common = 0;
    double all = 0;
    for (size_t i = 0; i < one->symbols.count; i++) {
        uint32_t symbol = one->symbols.items[i];
        common += fmin(one->parts[symbol], other->parts[symbol]);
        all += one->parts[symbol];
    }
    for (size_t i = 0; i < other->symbols.count; i++) {
        all += other->parts[other->symbols.items[i]];
    }
    return common > 0 ? 2 * common / all : 0;
}

/* Queues the children of a sibling and of its twin. */
static void place(struct matcher *matcher, const struct sibling *sibling)
{
    struct lists lists = {0};
    lists.first[sibling->side] = matcher->nodes[sibling->node].first_child;
    matcher->placed[sibling->node] = true;
    if (sibling->twin && !matcher->placed[sibling->twin]) {
        lists.first[!sibling->side] = matcher->nodes[sibling->twin].first_child;
        matcher->placed[sibling->twin] = true;
    }
    ARRAY_PUSH(matcher->pending, lists);
}

/* The host must be the latest that was placed. */
static void add_guest(struct matcher *matcher, const struct sibling *host,
                      const struct sibling *guest)
{
    struct path_node *node = &matcher->nodes[guest->node];
    uint32_t *first = &matcher->pending.items[matcher->pending.count - 1].first[guest->side];
    ARRAY_PUSH(matcher->tree->detours, {host->node, node->detour});
    node->detour = (uint32_t)matcher->tree->detours.count - 1;
    node->next = *first;
    *first = guest->node;
    matcher->placed[guest->node] = true;
}

static bool is_free_for(const struct matcher *matcher, const struct sibling *guest,
                        const struct sibling *host)
{
    return guest->side != host->side && !matcher->placed[guest->node] && guest->node != host->twin;
}

/* The share that the guest's function has beyond the host, if the guest belongs there; else 0. */
static double counterpart(const struct matcher *matcher, const struct sibling *guest,
                          const struct sibling *host)
{
    const struct path_node *node = &matcher->nodes[guest->node];
    double share = matcher->outlooks[host->side].parts[node->symbol] * host->share;
    bool beats_twin =
        !guest->twin || matcher->nodes[guest->twin].share * SLIGHT < fmin(share, guest->share);
    bool fits = share * SLIGHT >= guest->share || node->samples < FEWEST_HOST_SAMPLES;
    return is_free_for(matcher, guest, host) && beats_twin && fits ? share : 0;
}

static void try_as_inserted(struct matcher *matcher, const struct sibling *host)
{
    look_beyond(matcher, host);
    double met = 0;
    for (size_t i = 0; i < matcher->siblings.count; i++) {
        const struct sibling *guest = &matcher->siblings.items[i];
        met += fmin(guest->share, counterpart(matcher, guest, host));
    }
    if (met * SLIGHT < host->share) {
        return;
    }
    place(matcher, host);
    for (size_t i = 0; i < matcher->siblings.count; i++) {
        if (counterpart(matcher, &matcher->siblings.items[i], host) > 0) {
            add_guest(matcher, host, &matcher->siblings.items[i]);
        }
    }
}

static void try_as_replaced(struct matcher *matcher, const struct sibling *host)
{
    const struct outlook *own = look_beyond(matcher, host);
    const struct sibling *best = NULL;
    double best_likeness = 0;
    for (size_t i = 0; i < matcher->siblings.count; i++) {
        const struct sibling *guest = &matcher->siblings.items[i];
        if (!guest->may_host || !is_free_for(matcher, guest, host)) {
            continue;
        }
        const struct outlook *other = look_beyond(matcher, guest);
        double alike = likeness(own, other);
        if (alike > best_likeness && mostly_reaches(matcher, guest, own) &&
            mostly_reaches(matcher, host, other)) {
            best = guest;
            best_likeness = alike;
        }
    }
    if (best) {
        place(matcher, host);
        add_guest(matcher, host, best);
    }
}

static int largest_first(const void *one, const void *other)
{
    const struct sibling *first = one;
    const struct sibling *second = other;
    if (first->share != second->share) {
        return first->share > second->share ? -1 : 1;
    }
    return first->node < second->node ? -1 : 1;
}

/* Returns whether any of them may host. */
static bool list_siblings(struct matcher *matcher, struct lists lists)
{
    const struct path_node *nodes = matcher->nodes;
    matcher->siblings.count = 0;
    for (int side = 0; side < 2; side++) {
        for (uint32_t node = lists.first[side]; node; node = nodes[node].next) {
            uint32_t *known = &matcher->of_symbol[side][nodes[node].symbol];
            *known = *known && nodes[*known].share > nodes[node].share ? *known : node;
            matcher->placed[node] = false;
            ARRAY_PUSH(matcher->siblings, {.node = node, .side = side, .share = nodes[node].share});
        }
    }
    bool any = false;
    for (size_t i = 0; i < matcher->siblings.count; i++) {
        struct sibling *sibling = &matcher->siblings.items[i];
        const struct path_node *node = &nodes[sibling->node];
        sibling->twin = matcher->of_symbol[!sibling->side][node->symbol];
        bool alone =
            !sibling->twin || (!matcher->pure && nodes[sibling->twin].share * SLIGHT < node->share);
        sibling->may_host =
            alone && node->share >= LEAST_HOST_SHARE && node->samples >= FEWEST_HOST_SAMPLES;
        any |= sibling->may_host;
    }
    return any;
}

static void find_hosts(struct matcher *matcher)
{
    struct sibling *siblings = matcher->siblings.items;
    size_t count = matcher->siblings.count;
    qsort(siblings, count, sizeof *siblings, largest_first);
    for (size_t i = 0; i < count; i++) {
        if (siblings[i].may_host && !matcher->placed[siblings[i].node]) {
            try_as_inserted(matcher, &siblings[i]);
        }
    }
    /* The earlier side hosts, so that what was removed stands before what was inserted. */
    for (size_t i = 0; i < count; i++) {
        if (siblings[i].may_host && !matcher->placed[siblings[i].node] && siblings[i].side == 0) {
            try_as_replaced(matcher, &siblings[i]);
        }
    }
}

static void match_siblings(struct matcher *matcher, struct lists lists)
{
    if (list_siblings(matcher, lists)) {
        find_hosts(matcher);
    }
    for (size_t i = 0; i < matcher->siblings.count; i++) {
        const struct sibling *sibling = &matcher->siblings.items[i];
        matcher->of_symbol[sibling->side][matcher->nodes[sibling->node].symbol] = 0;
        if (sibling->twin && !matcher->placed[sibling->node]) {
            place(matcher, sibling);
        }
    }
}

void path_tree_find_detours(struct path_tree *tree, bool pure)
{
    struct matcher matcher = {.tree = tree,
                              .nodes = tree->nodes.items,
                              .pure = pure,
                              .placed = memory_new(tree->nodes.count, sizeof(bool))};
    for (int side = 0; side < 2; side++) {
        matcher.of_symbol[side] = memory_new(tree->symbol_count, sizeof(uint32_t));
        matcher.outlooks[side].parts = memory_new(tree->symbol_count, sizeof(double));
    }
    ARRAY_PUSH(matcher.pending, {{matcher.nodes[0].first_child, matcher.nodes[1].first_child}});
    while (matcher.pending.count > 0) {
        struct lists lists = matcher.pending.items[--matcher.pending.count];
        if (lists.first[0] && lists.first[1]) {
            match_siblings(&matcher, lists);
        }
    }
    for (int side = 0; side < 2; side++) {
        free(matcher.of_symbol[side]);
        free(matcher.outlooks[side].parts);
        free(matcher.outlooks[side].symbols.items);
    }
    free(matcher.placed);
    free(matcher.siblings.items);
    free(matcher.pending.items);
}
