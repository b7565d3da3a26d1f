/* Finds whether packets pass through netfilter: nftables chains and iptables tables, or, where
 * those cannot be listed, tracked connections and loaded modules. */
#include "collector/doctor/firewall_tables.h"
#include "collector/doctor/inspectors.h"
#include "collector/host/netlink.h"
#include "model/profile.h"

#include <errno.h>
#include <fnmatch.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <stdlib.h>
#include <string.h>

/* Modules that are loaded only when some rule needs them. */
#define RULE_MODULES "@(nf_conntrack|nf_nat|nf_tables|iptable_*|ip6table_*|nft_*|xt_*|br_netfilter)"

static void take_chain(const struct nlmsghdr *message, void *context)
{
    struct listing *listing = context;
    size_t header_size = sizeof(struct nfgenmsg);
    const char *table = netlink_attribute(message, header_size, NFTA_CHAIN_TABLE);
    const char *chain = netlink_attribute(message, header_size, NFTA_CHAIN_NAME);
    if (table && chain && netlink_attribute(message, header_size, NFTA_CHAIN_HOOK)) {
        listing_add(listing, "%s%s/%s", listing->count == 0 ? "nftables chain " : "", table, chain);
    }
}

/* Whether nf_tables is in the kernel now. Asking it for its chains would otherwise load it. */
static enum answer has_nf_tables(struct inspection *inspection)
{
    const char *built = doctor_fact_text(inspection->facts, DOCTOR_CONFIG_NF_TABLES);
    if (built && strcmp(built, "m") != 0) {
        return strcmp(built, "y") == 0 ? ANSWER_YES : ANSWER_NO;
    }
    const char *modules = host_read(&inspection->files, "proc/modules");
    if (modules && (strstr(modules, "nf_tables ") == modules || strstr(modules, "\nnf_tables "))) {
        return ANSWER_YES;
    }
    if (modules && built) {
        return ANSWER_NO;
    }
    const char *symbols = host_read(&inspection->files, "proc/kallsyms");
    if (!symbols || !strstr(symbols, " nf_hook_slow")) {
        return ANSWER_UNKNOWN;
    }
    return strstr(symbols, " nft_do_chain") ? ANSWER_YES : ANSWER_NO;
}

static void explain_needs_root(struct inspection *inspection)
{
    doctor_set_obstacle(inspection->facts, CHECK_NETFILTER,
                        "only root may list the firewall's rules");
    doctor_set_needs_root(inspection->facts, CHECK_NETFILTER, "the firewall's chains and tables");
}

/* list_chains and list_tables return whether they could list all that there is. */

static bool list_chains(struct inspection *inspection, struct listing *active)
{
    enum answer present = has_nf_tables(inspection);
    if (present == ANSWER_NO) {
        return true;
    }
    if (present == ANSWER_UNKNOWN || !inspection_is_live(inspection)) {
        doctor_set_obstacle(inspection->facts, CHECK_NETFILTER,
                            "no file shows nftables rules, and none shows that there can be none");
        return false;
    }
    int failure = netlink_run(
        &(struct netlink_query){NETLINK_NETFILTER, NFNL_SUBSYS_NFTABLES << 8 | NFT_MSG_GETCHAIN,
                                NLM_F_DUMP, sizeof(struct nfgenmsg), take_chain, active});
    if (failure == EPERM) {
        explain_needs_root(inspection);
    } else if (failure) {
        doctor_set_obstacle(inspection->facts, CHECK_NETFILTER,
                            "the kernel will not list its chains: %s", strerror(failure));
    }
    return !failure;
}

/* The file exists only while its module is loaded, but a copy may merely lack it. */
static bool list_tables(struct inspection *inspection, const char *family, struct listing *active)
{
    char *names = host_read(&inspection->files, "proc/net/%s_tables_names", family);
    if (!names && inspection->files.failure == EACCES && inspection_is_live(inspection)) {
        explain_needs_root(inspection);
        return false;
    }
    if (!names && inspection->files.failure != ENOENT) {
        inspection_explain_failed_read(inspection, CHECK_NETFILTER);
        return false;
    }
    bool is_listed = names != NULL;
    for (char *name; (name = host_next_line(&names));) {
        listing_add(active, "%stables table %s", family, name);
    }
    return is_listed || inspection_is_live(inspection);
}

static void list_connections(struct inspection *inspection, struct listing *listing)
{
    const char *text =
        host_read_number(&inspection->files, "proc/sys/net/netfilter/nf_conntrack_count");
    uint64_t count = text ? strtoull(text, NULL, 10) : 0;
    if (count > 0) {
        listing_add(listing, "%s tracked connections", grouped(count).digits);
    }
}

/* Returns whether the list of modules could be read. */
static bool list_modules(struct inspection *inspection, struct listing *listing)
{
    char *modules = host_read(&inspection->files, "proc/modules");
    bool is_listed = modules != NULL;
    for (char *line; (line = host_next_line(&modules));) {
        const char *name = strsep(&line, " ");
        if (fnmatch(RULE_MODULES, name, FNM_EXTMATCH) == 0) {
            listing_add(listing, "module %s", name);
        }
    }
    return is_listed;
}

/* tar saves every file of /proc empty, which would read as "no tables, no modules". */
static bool copy_has_empty_files(struct inspection *inspection)
{
    static const char *const never_empty[] = {"proc/stat", "proc/cmdline", "proc/modules"};
    for (size_t i = 0; i < COUNT_OF(never_empty) && !inspection_is_live(inspection); i++) {
        const char *text = host_read(&inspection->files, "%s", never_empty[i]);
        if (text && !*text) {
            inspection_explain_failed_read(inspection, CHECK_NETFILTER);
            return true;
        }
    }
    return false;
}

void inspect_netfilter(struct inspection *inspection)
{
    struct listing active = {0};
    if (inspection_fact_is(inspection, DOCTOR_CONFIG_NETFILTER, "n")) {
        listing_finish(&active, inspection, DOCTOR_NETFILTER_ACTIVE);
        return;
    }
    bool knows_chains = list_chains(inspection, &active);
    if (knows_chains && active.count > 0) {
        firewall_tables_inspect(inspection->facts);
    } else if (knows_chains) {
        doctor_fact_choose(inspection->facts, DOCTOR_FIREWALL_KIND, FIREWALL_LEGACY);
    }
    bool knows_tables = list_tables(inspection, "ip", &active);
    knows_tables &= list_tables(inspection, "ip6", &active);
    /* Connections outlive the rules that tracked them, and modules stay loaded, so these count
     * only where the rules cannot be listed. */
    if (active.count > 0) {
        list_connections(inspection, &active);
    }
    bool files_are_whole = !copy_has_empty_files(inspection);
    if (active.count > 0 || (knows_chains && knows_tables && files_are_whole)) {
        listing_finish(&active, inspection, DOCTOR_NETFILTER_ACTIVE);
        return;
    }
    list_connections(inspection, &active);
    bool knows_modules = list_modules(inspection, &active);
    if (active.count > 0) {
        listing_finish(&active, inspection, DOCTOR_NETFILTER_LIKELY);
    } else if (knows_chains && knows_modules && files_are_whole &&
               !inspection_is_live(inspection) &&
               inspection_fact_is(inspection, DOCTOR_CONFIG_NF_TABLES, "m")) {
        /* A kernel that builds nftables as a module does so with iptables too. */
        listing_finish(&active, inspection, DOCTOR_NETFILTER_ACTIVE);
    }
}
