/* iptables-nft keeps its rules in nftables, with its own matches and targets inside them. nft lists
 * those as text that it cannot read back, or as its own equivalents, which iptables then rejects.
 * So a table that holds any must be saved by iptables, and nft can save every other. */
#include "collector/doctor/firewall_tables.h"

#include "collector/host/netlink.h"
#include "model/base/memory.h"
#include "model/base/text.h"

#include <fnmatch.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <stdlib.h>
#include <string.h>

#define IP_TABLES "@(filter|nat|mangle|raw|security)"
/* What nft reads as one name. The kernel takes any. */
#define NFT_NAME "[a-zA-Z_.]*([a-zA-Z0-9_./-])"

static const struct family {
    const char *name;
    const char *iptables_tables; /* the only ones that iptables, or its like, knows */
    int number;
    enum doctor_fact iptables_fact;
} FAMILIES[] = {
    {"ip", IP_TABLES, NFPROTO_IPV4, DOCTOR_FIREWALL_IPTABLES},
    {"ip6", IP_TABLES, NFPROTO_IPV6, DOCTOR_FIREWALL_IP6TABLES},
    {"bridge", "@(filter|nat|broute)", NFPROTO_BRIDGE, DOCTOR_FIREWALL_EBTABLES},
    {"arp", "filter", NFPROTO_ARP, DOCTOR_FIREWALL_ARPTABLES},
    {"inet", NULL, NFPROTO_INET, NO_DOCTOR_FACT},
    {"netdev", NULL, NFPROTO_NETDEV, NO_DOCTOR_FACT},
};

struct table {
    int family;
    char *name;
    bool needs_iptables;
};

struct tables {
    ARRAY(struct table) list;
};

static void take_table(const struct nlmsghdr *message, void *context)
{
    struct tables *tables = context;
    const struct nfgenmsg *header = netlink_body(message, sizeof *header);
    const char *name = netlink_attribute(message, sizeof *header, NFTA_TABLE_NAME);
    if (header && name) {
        ARRAY_PUSH(tables->list, (struct table){header->nfgen_family, string_copy(name), false});
    }
}

static bool has_iptables_extension(const struct nlmsghdr *rule)
{
    const void *list = netlink_attribute(rule, sizeof(struct nfgenmsg), NFTA_RULE_EXPRESSIONS);
    for (const void *item = NULL; (item = netlink_nested(list, item, NFTA_LIST_ELEM));) {
        const char *kind = netlink_nested(item, NULL, NFTA_EXPR_NAME);
        if (kind && (strcmp(kind, "match") == 0 || strcmp(kind, "target") == 0)) {
            return true;
        }
    }
    return false;
}

static void take_rule(const struct nlmsghdr *message, void *context)
{
    struct tables *tables = context;
    const struct nfgenmsg *header = netlink_body(message, sizeof *header);
    const char *name = netlink_attribute(message, sizeof *header, NFTA_RULE_TABLE);
    if (!header || !name || !has_iptables_extension(message)) {
        return;
    }
    for (size_t i = 0; i < tables->list.count; i++) {
        struct table *table = &tables->list.items[i];
        table->needs_iptables |=
            table->family == header->nfgen_family && strcmp(table->name, name) == 0;
    }
}

static bool dump(int request, void (*take)(const struct nlmsghdr *, void *), struct tables *tables)
{
    return netlink_run(&(struct netlink_query){
               NETLINK_NETFILTER, (uint16_t)(NFNL_SUBSYS_NFTABLES << 8 | request), NLM_F_DUMP,
               sizeof(struct nfgenmsg), take, tables}) == 0;
}

static void add_to_fact(struct doctor_facts *facts, enum doctor_fact fact, const char *separator,
                        const char *item)
{
    const char *before = doctor_fact_text(facts, fact);
    char *joined = string_format("%s%s%s", before ? before : "", before ? separator : "", item);
    doctor_fact_set(facts, fact, joined);
    free(joined);
}

/* False if no program can save the table. */
static bool assign_table(struct doctor_facts *facts, const struct table *table)
{
    const struct family *family = FAMILIES;
    while (family->number != table->family) {
        if (++family == FAMILIES + COUNT_OF(FAMILIES)) {
            return false;
        }
    }
    const char *names = table->needs_iptables ? family->iptables_tables : NFT_NAME;
    if (!names || fnmatch(names, table->name, FNM_EXTMATCH) != 0) {
        return false;
    }
    if (table->needs_iptables) {
        add_to_fact(facts, family->iptables_fact, "|", table->name);
    } else {
        add_to_fact(facts, DOCTOR_FIREWALL_NFT_TABLES, " ", family->name);
        add_to_fact(facts, DOCTOR_FIREWALL_NFT_TABLES, " ", table->name);
    }
    return true;
}

void firewall_tables_inspect(struct doctor_facts *facts)
{
    struct tables tables = {0};
    bool savable =
        dump(NFT_MSG_GETTABLE, take_table, &tables) && dump(NFT_MSG_GETRULE, take_rule, &tables);
    for (size_t i = 0; i < tables.list.count; i++) {
        savable = savable && assign_table(facts, &tables.list.items[i]);
        free(tables.list.items[i].name);
    }
    free(tables.list.items);
    doctor_fact_choose(facts, DOCTOR_FIREWALL_KIND,
                       savable ? FIREWALL_SAVABLE : FIREWALL_UNSAVABLE);
}
