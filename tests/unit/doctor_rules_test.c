/* What the compiler cannot check in doctor's tables: the facts that templates name, and that each
 * fact is set and tested as its type. */
#include "analyzer/doctor/rules.h"
#include "analyzer/doctor/template.h"
#include "analyzer/query/groups.h"
#include "collector/doctor/inspect.h"
#include "tests/support/unit.h"

#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* `field` follows a "{". */
static const char *field_fault(const char *field)
{
    if (field[strcspn(field, "{}")] != '}') {
        return "a field is not closed";
    }
    bool is_shown = *field != '?' && *field != '!';
    const char *name = field + (!is_shown || *field == '$' || *field == '=');
    enum doctor_fact fact =
        doctor_fact_named((struct span){name, strcspn(name, is_shown ? "|}" : "}")});
    if (fact == NO_DOCTOR_FACT) {
        return "a field names no fact";
    }
    return is_shown && doctor_fact_type(fact) == FACT_TYPE_CHOICE ? "a choice has no text" : NULL;
}

/* NULL for a sound template. */
static const char *template_fault(const char *template)
{
    bool in_part = false;
    for (const char *at = template; *at; at++) {
        if (*at == '{') {
            if (field_fault(at + 1)) {
                return field_fault(at + 1);
            }
            at = strchr(at, '}');
        } else if (*at == '}') {
            return "a field is not opened";
        } else if ((*at == '<' || *at == '>') && at[1] == *at) {
            if (in_part != (*at == '>')) {
                return "a part is nested or not opened";
            }
            in_part = !in_part;
            at++;
        }
    }
    return in_part ? "a part is not closed" : NULL;
}

static void assert_template(const char *template)
{
    if (template && template_fault(template)) {
        fail_msg("%s: %s", template_fault(template), template);
    }
}

static void assert_remedy(const struct remedy *remedy)
{
    if (remedy) {
        assert_template(remedy->cost);
        assert_template(remedy->action);
        assert_template(remedy->command);
        assert_template(remedy->undo);
        assert_template(remedy->risk);
    }
}

static void assert_condition(const struct condition *condition, enum check_id check)
{
    enum fact_type type = doctor_fact_type(condition->fact);
    bool has_words = type == FACT_TYPE_TEXT || type == FACT_TYPE_LIST;
    bool compares = condition->test == TEST_EQUALS || condition->test == TEST_ABOVE;
    if ((compares && type == FACT_TYPE_TEXT) || (condition->test == TEST_MATCHES && !has_words)) {
        fail_msg("a condition of %s does not suit its fact's type", check_id_name(check));
    }
}

static void faulty_templates_are_recognised(void **state)
{
    (void)state;
    static const char *const faulty[] = {
        "{PERF_PARANIOD}",
        "{$INPUT_FIEL|FILE}",
        "<<{?IRQ_BALANCE}>>",
        "{PERF_PARANOID",
        "PERF_PARANOID}",
        "{AUDIT_STATE}",
        "{}",
        "<<a",
        "a>>",
        "<<a<<b>>>>",
    };
    for (size_t i = 0; i < COUNT_OF(faulty); i++) {
        assert_non_null(template_fault(faulty[i]));
    }
    assert_null(template_fault("{PERF_PARANOID} <<{?AUDIT_STATE}{$INPUT_FILE|FILE}>> > file"));
}

static void host_rules_name_real_facts_by_their_types(void **state)
{
    (void)state;
    for (size_t i = 0; i < host_check_count; i++) {
        for (size_t j = 0; j < host_checks[i].rule_count; j++) {
            const struct host_rule *rule = &host_checks[i].rules[j];
            for (size_t k = 0; k < COUNT_OF(rule->when); k++) {
                assert_condition(&rule->when[k], host_checks[i].id);
            }
            assert_non_null(rule->found);
            assert_template(rule->found);
            assert_remedy(rule->remedy);
        }
    }
}

static void profile_rules_name_real_facts_and_groups(void **state)
{
    (void)state;
    for (size_t i = 0; i < profile_rule_count; i++) {
        const struct profile_rule *rule = &profile_rules[i];
        assert_non_null(group_find(rule->group));
        for (size_t j = 0; j < rule->cause_count; j++) {
            assert_condition(&rule->causes[j].when[0], rule->id);
            assert_condition(&rule->causes[j].when[1], rule->id);
            assert_remedy(rule->causes[j].remedy);
        }
        assert_int_equal(rule->causes[rule->cause_count - 1].when[0].test, TEST_ALWAYS);
        assert_int_equal(rule->causes[rule->cause_count - 1].when[1].test, TEST_ALWAYS);
        for (size_t j = 0; j < COUNT_OF(rule->parts) && rule->parts[j]; j++) {
            regex_t compiled;
            assert_int_equal(regcomp(&compiled, rule->parts[j], REG_EXTENDED), 0);
            regfree(&compiled);
        }
    }
    assert_remedy(&remedy_record_kernel);
}

static void every_check_has_rules(void **state)
{
    (void)state;
    bool has_rules[CHECK_ID_COUNT] = {0};
    for (size_t i = 0; i < host_check_count; i++) {
        assert_false(has_rules[host_checks[i].id]);
        has_rules[host_checks[i].id] = true;
    }
    for (size_t i = 0; i < profile_rule_count; i++) {
        has_rules[profile_rules[i].id] = true;
    }
    for (enum check_id check = 0; check < CHECK_ID_COUNT; check++) {
        if (!has_rules[check]) {
            fail_msg("%s has no rules", check_id_name(check));
        }
    }
}

static void no_test_holds_of_an_unknown_fact(void **state)
{
    (void)state;
    static const struct condition conditions[] = {
        {TEST_KNOWN, DOCTOR_PACKET_SOCKETS, NULL, 0},
        {TEST_EQUALS, DOCTOR_PACKET_SOCKETS, NULL, 0},
        {TEST_ABOVE, DOCTOR_PERF_PARANOID, NULL, -2},
        {TEST_MATCHES, DOCTOR_CLOCK_SOURCE, "!(tsc)", 0},
    };
    const struct doctor_facts unknown = {0};
    struct doctor_facts known = {0};
    doctor_fact_set_list(&known, DOCTOR_PACKET_SOCKETS, "", 0);
    doctor_fact_set(&known, DOCTOR_PERF_PARANOID, "-1");
    doctor_fact_set(&known, DOCTOR_CLOCK_SOURCE, "xen");
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        assert_false(condition_holds(&conditions[i], &unknown));
        assert_true(condition_holds(&conditions[i], &known));
    }
    doctor_facts_release(&known);
}

static void templates_fill_quote_and_leave_out(void **state)
{
    (void)state;
    struct doctor_facts facts = {0};
    doctor_fact_set(&facts, DOCTOR_INPUT_FILE, "it's {CLOCK_SOURCE}");
    char *text = template_fill(
        "{$INPUT_FILE} {INPUT_DEVICE|DEV}<< on "
        "{CLOCK_SOURCE}>><<{?INPUT_FILE}{!CLOCK_SOURCE}.>><<{!INPUT_FILE}!>><<{=INPUT_FILE}>>",
        &facts);
    assert_string_equal(text, "'it'\\''s {CLOCK_SOURCE}' DEV.");
    free(text);
    doctor_facts_release(&facts);
}

static bool suits_type(struct fact_value value, enum fact_type type)
{
    char *end = NULL;
    switch (type) {
    case FACT_TYPE_TEXT:
        return isnan(value.number);
    case FACT_TYPE_NUMBER:
        return strtod(value.text, &end) == value.number && end > value.text && !*end;
    case FACT_TYPE_LIST:
        return *value.text ? value.number > 0 : value.number == 0;
    case FACT_TYPE_CHOICE:
        return !*value.text && !isnan(value.number);
    }
    return false;
}

static void this_host_has_facts_of_their_declared_types(void **state)
{
    (void)state;
    struct inspection_result result = {0};
    struct inspection_request request = {.pids = (int[]){getpid()}, .pid_count = 1};
    struct error err;
    assert_true(inspect_host(&result, &request, &err));
    assert_true(doctor_fact_number(&result.facts, DOCTOR_PROCESS_PID) == getpid());
    for (enum doctor_fact fact = 0; fact < DOCTOR_FACT_COUNT; fact++) {
        struct fact_value value = result.facts.values[fact];
        if (value.text && !suits_type(value, doctor_fact_type(fact))) {
            fail_msg("fact %d is \"%s\" and %g", (int)fact, value.text, value.number);
        }
    }
    inspection_result_release(&result);
}

#define FACT_NAME(name, type) #name,

/* These facts come by way of a profile's, whose keys are strings. */
static void every_config_fact_is_read_from_the_option_of_its_name(void **state)
{
    (void)state;
    static const char *const names[] = {DOCTOR_FACTS(FACT_NAME)};
    char root[] = "/tmp/doctor-rules-XXXXXX";
    assert_non_null(mkdtemp(root));
    char *boot = string_format("%s/boot", root);
    char *path = string_format("%s/config", boot);
    assert_int_equal(mkdir(boot, S_IRWXU), 0);
    FILE *config = fopen(path, "w");
    assert_non_null(config);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        fprintf(config, "%s=%s\n", names[i], names[i]);
    }
    fclose(config);
    struct inspection_result result = {0};
    struct error err;
    assert_true(inspect_host(&result, &(struct inspection_request){.root = root}, &err));
    assert_int_equal(remove(path) | remove(boot) | remove(root), 0);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *text = doctor_fact_text(&result.facts, doctor_fact_named(span_of(names[i])));
        if (span_starts(span_of(names[i]), "CONFIG_")) {
            assert_string_equal(text ? text : "unknown", names[i]);
        }
    }
    inspection_result_release(&result);
    free(path);
    free(boot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faulty_templates_are_recognised),
        cmocka_unit_test(host_rules_name_real_facts_by_their_types),
        cmocka_unit_test(profile_rules_name_real_facts_and_groups),
        cmocka_unit_test(every_check_has_rules),
        cmocka_unit_test(no_test_holds_of_an_unknown_fact),
        cmocka_unit_test(templates_fill_quote_and_leave_out),
        cmocka_unit_test(this_host_has_facts_of_their_declared_types),
        cmocka_unit_test(every_config_fact_is_read_from_the_option_of_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
