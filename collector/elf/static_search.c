/* The search trees of elfutils 0.192, whose static libraries use these functions and lack them, as
 * on Debian 13. The static build takes this file only if they are still undefined at the end. We
 * share no ELF file among threads, so the trees need no lock. */
#include <search.h>
#include <stddef.h>

/* How elfutils's search_tree begins. */
struct search_tree {
    void *root;
};

typedef int key_order(const void *one, const void *other);
typedef void key_release(void *key);

void eu_search_tree_init(struct search_tree *tree);
void eu_search_tree_fini(struct search_tree *tree, key_release *release);
void eu_tdestroy(struct search_tree *tree, key_release *release);
void *eu_tsearch(const void *key, struct search_tree *tree, key_order *order);
void *eu_tfind(const void *key, struct search_tree *tree, key_order *order);
void *eu_tdelete(const void *key, struct search_tree *tree, key_order *order);

void eu_search_tree_init(struct search_tree *tree)
{
    tree->root = NULL;
}

void eu_search_tree_fini(struct search_tree *tree, key_release *release)
{
    eu_tdestroy(tree, release);
}

void eu_tdestroy(struct search_tree *tree, key_release *release)
{
    tdestroy(tree->root, release);
    tree->root = NULL;
}

void *eu_tsearch(const void *key, struct search_tree *tree, key_order *order)
{
    return tsearch(key, &tree->root, order);
}

void *eu_tfind(const void *key, struct search_tree *tree, key_order *order)
{
    return tfind(key, &tree->root, order);
}

void *eu_tdelete(const void *key, struct search_tree *tree, key_order *order)
{
    return tdelete(key, &tree->root, order);
}
