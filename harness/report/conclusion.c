#include "harness/report/conclusion.h"

#include "harness/report/change.h"
#include "harness/report/tables.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum {
    MOST_NAMED = 3 /* steps in one list; the rest are counted */
};

struct finding {
    const struct step_result *before;
    const struct step_result *step;
    struct change change;
};

struct findings {
    ARRAY(struct finding) list;
};

/* The clauses of one sentence, about one measure. */
struct account {
    const struct results *results;
    const struct measure *measure;
    struct sentences *clauses;
    bool has_named_measure;
};

static int by_size(const void *first, const void *second)
{
    double one = fabs(((const struct finding *)first)->change.gain.percent);
    double other = fabs(((const struct finding *)second)->change.gain.percent);
    return (one < other) - (one > other);
}

/* The steps with that verdict against the step before, in order. Free `list.items`. */
static struct findings find(const struct account *account, enum verdict verdict)
{
    struct findings found = {0};
    for (size_t i = 0; i < account->results->steps.count; i++) {
        const struct step_result *step = &account->results->steps.items[i];
        const struct step_result *before = results_before(account->results, step);
        struct change change = change_between(before, step, account->measure->figure);
        if (before && step_result_ran(step) && change.verdict == verdict) {
            ARRAY_PUSH(found.list, {before, step, change});
        }
    }
    return found;
}

/* The measure's name the first time, and then a pronoun. */
static const char *mention(struct account *account)
{
    const char *pronoun = account->measure->figure == FIGURE_RATE ? "them" : "it";
    const char *words = account->has_named_measure ? pronoun : account->measure->name;
    account->has_named_measure = true;
    return words;
}

static const char *separator(size_t index, size_t count)
{
    return index == 0 ? "" : index + 1 == count ? " and " : ", ";
}

static void add_size(struct text *text, const struct account *account,
                     const struct finding *finding)
{
    double size = fabs(finding->change.gain.percent);
    text_add_format(text, size < 0.1 ? " by %.1g%%" : " by %.1f%%", size);
    if (account->measure->figure == FIGURE_CPU &&
        summary_polls(finding->before) != summary_polls(finding->step)) {
        text_add_string(text, " (polling counts as CPU time)");
    }
}

static const char *verb_of(const struct finding *finding)
{
    return finding->change.gain.percent < 0 ? "cut" : "raised";
}

/* As in: "A" cut CPU time per request by 9.0% and "B" by 2.0% */
static void add_movers(struct text *text, struct account *account, enum verdict verdict)
{
    struct findings found = find(account, verdict);
    size_t count = found.list.count;
    if (count > 0) {
        qsort(found.list.items, count, sizeof *found.list.items, by_size);
        text_add_string(text, text->length > 0 ? ", but " : "");
    }
    size_t named = count > MOST_NAMED ? MOST_NAMED - 1 : count;
    for (size_t i = 0; i < named; i++) {
        const struct finding *finding = &found.list.items[i];
        text_add_format(text, "%s\"%s\"", separator(i, count), finding->step->name);
        if (i == 0) {
            text_add_format(text, " %s %s", verb_of(finding), mention(account));
        }
        add_size(text, account, finding);
    }
    if (named < count) {
        text_add_format(text, " and %zu more steps by less", count - named);
    }
    free(found.list.items);
}

static void tell_movers(struct account *account)
{
    struct text clause = {0};
    add_movers(&clause, account, VERDICT_BETTER);
    add_movers(&clause, account, VERDICT_WORSE);
    if (clause.length > 0) {
        sentences_add(account->clauses, "%s", text_string(&clause));
    }
    text_release(&clause);
}

static const struct step_result *last_that_ran(const struct results *results)
{
    for (size_t i = results->steps.count; i-- > 0;) {
        if (step_result_ran(&results->steps.items[i])) {
            return &results->steps.items[i];
        }
    }
    return NULL;
}

/* With two steps the whole ladder is the one change, which is told already. */
static void tell_whole(struct account *account)
{
    struct finding whole = {.step = last_that_ran(account->results)};
    whole.before = results_first(account->results, whole.step);
    whole.change = change_between(whole.before, whole.step, account->measure->figure);
    enum verdict verdict = whole.change.verdict;
    if (steps_that_ran(account->results) < 3) {
        return;
    }
    if (verdict == VERDICT_BETTER || verdict == VERDICT_WORSE) {
        struct text size = {0};
        add_size(&size, account, &whole);
        sentences_add(account->clauses, "against \"%s\", the whole ladder %s %s%s",
                      whole.before->name, verb_of(&whole), mention(account), text_string(&size));
        text_release(&size);
    } else if (verdict == VERDICT_NOISE) {
        sentences_add(account->clauses,
                      "against \"%s\", the whole ladder made no visible change to %s (%s would "
                      "have shown)",
                      whole.before->name, mention(account),
                      detectable_text(whole.change.gain.smallest).digits);
    }
}

/* The caller frees it. */
static char *names_of(const struct findings *found)
{
    size_t count = found->list.count;
    if (count > MOST_NAMED) {
        return string_format("%zu of the steps", count);
    }
    struct text names = {0};
    for (size_t i = 0; i < count; i++) {
        text_add_format(&names, "%s\"%s\"", separator(i, count), found->list.items[i].step->name);
    }
    return names.bytes;
}

static void tell_unseen(struct account *account)
{
    struct findings found = find(account, VERDICT_NOISE);
    double detectable = 0;
    for (size_t i = 0; i < found.list.count; i++) {
        detectable = fmax(detectable, found.list.items[i].change.gain.smallest);
    }
    if (found.list.count > 0) {
        char *names = names_of(&found);
        sentences_add(account->clauses,
                      "any change to %s from %s was too small to see (%s would have shown)",
                      mention(account), names, detectable_text(detectable).digits);
        free(names);
    }
    free(found.list.items);
}

/* The caller frees it. */
static char *why_untested(const struct account *account, const struct gain *gain)
{
    if (isnan(gain->percent)) {
        return string_format("%s was not measured", account->measure->name);
    }
    if (gain->across_reboot) {
        return string_copy("the machine was rebooted in between");
    }
    return string_format(gain->pairs < 2 ? "that takes two %ss of each step" : "the %ss disagree",
                         repeat_noun(account->results));
}

static void tell_untested(struct account *account)
{
    struct findings found = find(account, VERDICT_NONE);
    if (found.list.count > 0) {
        char *names = names_of(&found);
        struct sentences reasons = {0};
        for (size_t i = 0; i < found.list.count; i++) {
            sentences_add_once(&reasons, why_untested(account, &found.list.items[i].change.gain));
        }
        char *reason = sentences_join(&reasons, " or ");
        sentences_add(account->clauses, "there is no verdict on %s, since %s", names, reason);
        free(reason);
        sentences_release(&reasons);
        free(names);
    }
    free(found.list.items);
}

static bool has_verdict(const struct results *results, const struct measure *measure)
{
    const struct account account = {results, .measure = measure};
    size_t count = 0;
    for (enum verdict verdict = VERDICT_NOISE; verdict <= VERDICT_WORSE; verdict++) {
        struct findings found = find(&account, verdict);
        count += found.list.count;
        free(found.list.items);
    }
    return count > 0;
}

/* Makes a sentence of the clauses, if there are any, and empties them. */
static void end_sentence(struct sentences *conclusion, struct sentences *clauses, bool is_finished)
{
    if (clauses->list.count > 0) {
        char *joined = sentences_join(clauses, "; ");
        bool hedges = !is_finished && conclusion->list.count == 0;
        char *sentence = string_format("%s%s.", hedges ? "so far, " : "", joined);
        sentence[0] = (char)toupper((unsigned char)sentence[0]);
        ARRAY_PUSH(conclusion->list, sentence);
        free(joined);
    }
    sentences_release(clauses);
}

static void tell_only_step(struct sentences *clauses, const struct results *results)
{
    const struct step_result *step = last_that_ran(results);
    struct sentences figures = {0};
    const struct measure *const *measures = measures_by_column(results);
    for (size_t i = 0; i < MEASURES; i++) {
        enum figure figure = measures[i]->figure;
        double median = summary_estimate(step, figure).median;
        if (!isnan(median)) {
            sentences_add(&figures, "%s%s %s", figure_text(figure, median).digits,
                          figure == FIGURE_CPU ? " µs" : "", measures[i]->name);
        }
    }
    char *list = sentences_join(&figures, ", ");
    sentences_add(clauses, "only \"%s\" ran%s%s%s, so there is nothing to compare", step->name,
                  *list ? " (" : "", list, *list ? ")" : "");
    free(list);
    sentences_release(&figures);
}

/* The first sentence has what moved the leading measure. The second has what did not, and what
 * moved the next measure. */
static void tell_ladder(struct sentences *conclusion, struct sentences *clauses,
                        const struct results *results)
{
    const struct measure *const *measures = measures_by_weight(results);
    bool falls_back = !has_verdict(results, measures[0]) && has_verdict(results, measures[1]);
    struct account account = {results, measures[falls_back], .clauses = clauses};
    tell_movers(&account);
    bool any_moved = clauses->list.count > 0;
    if (!any_moved) {
        tell_unseen(&account);
    }
    tell_whole(&account);
    end_sentence(conclusion, clauses, results->complete);
    account.has_named_measure = false;
    if (any_moved) {
        tell_unseen(&account);
    }
    tell_untested(&account);
    if (!falls_back) {
        tell_movers(&(struct account){results, measures[1], .clauses = clauses});
    }
}

struct sentences conclusion_of(const struct results *results)
{
    struct sentences conclusion = {0};
    struct sentences clauses = {0};
    size_t ran = steps_that_ran(results);
    if (ran == 0) {
        sentences_add(&clauses, "no step has a valid %s, so there is nothing to compare",
                      repeat_noun(results));
    } else if (ran == 1) {
        tell_only_step(&clauses, results);
    } else {
        tell_ladder(&conclusion, &clauses, results);
    }
    end_sentence(&conclusion, &clauses, results->complete);
    return conclusion;
}
