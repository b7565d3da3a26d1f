#include "analyzer/read/input/limits.h"

#include "model/base/text.h"

bool limit_refuse_depth(struct error *err)
{
    error_set(err, "a stack is deeper than the limit of %s frames", grouped(LIMIT_DEPTH).digits);
    return error_remedy(err, "Check that the file is whole, or cut its stacks shorter.");
}

bool limit_refuse_name(struct error *err)
{
    error_set(err, "a name is longer than the limit of %d MiB", LIMIT_NAME / MEBIBYTE);
    return error_remedy(err, "Check that the file is whole, or cut its names shorter.");
}
