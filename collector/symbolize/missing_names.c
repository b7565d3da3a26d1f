#include "collector/symbolize/missing_names.h"

#include "collector/elf/module_set.h"
#include "collector/symbolize/debug_package.h"
#include "model/base/pair_set.h"
#include "model/base/span.h"

#include <stdlib.h>

enum {
    NOTE_LIMIT = 3,
    LEAST_PERCENT = 2,
};

/* By how the process's name begins. The last row is for any other. */
static const struct {
    const char *command;
    const char *remedy;
} RUNTIMES[] = {
    {"node", "start node with --perf-basic-prof"},
    {"java", "run `jcmd PID Compiler.perfmap` just before the recording ends, or start java with "
             "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"},
    {"dotnet", "set DOTNET_PerfMapEnabled=1"},
    {"ruby", "start ruby with --yjit-perf"},
    {"beam", "start erl with +JPperf map"},
    {"", "have its runtime list that code in /tmp/perf-PID.map"},
};

/* The frames that stand for a module's unnamed addresses. The generated code of all processes
 * shares one gap, as do the builds that had one path. Or the frames of a doubtful name. */
struct gap {
    const struct module_names *names;  /* the one among those with the most unnamed addresses */
    const struct doubtful_name *doubt; /* or NULL */
    uint64_t weight;                   /* of the stacks that hold any of the frames */
    size_t counted_stack;
};

struct gaps {
    struct pair_set keys;   /* the frames' name and module */
    ARRAY(struct gap) list; /* by the number of a key */
};

/* Its unnamed code stands among the functions that it runs, which are what people look for. */
static bool is_shown_as_interpreter(const struct profile *profile, const struct module_names *names)
{
    for (size_t i = 0; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        if (frame->kind == FRAME_INTERPRETER && frame->module == names->unnamed_frame.module) {
            return true;
        }
    }
    return false;
}

static void add_gap(struct gaps *gaps, const struct module_names *names)
{
    uint32_t id = pair_set_add(&gaps->keys, names->unnamed_frame.name, names->unnamed_frame.module);
    if (id == gaps->list.count) {
        ARRAY_PUSH(gaps->list, (struct gap){.names = names});
    } else if (names->unnamed_count > gaps->list.items[id].names->unnamed_count) {
        gaps->list.items[id].names = names;
    }
}

static void add_doubts(struct gaps *gaps, const struct module_names *names)
{
    for (size_t i = 0; i < names->doubtful.count; i++) {
        const struct doubtful_name *doubt = &names->doubtful.items[i];
        if (pair_set_add(&gaps->keys, doubt->frame.name, doubt->frame.module) == gaps->list.count) {
            ARRAY_PUSH(gaps->list, (struct gap){.names = names, .doubt = doubt});
        }
    }
}

/* For each frame, its gap or NULL. Free the result. */
static struct gap **gaps_by_frame(const struct profile *profile, const struct gaps *gaps)
{
    struct gap **by_frame = memory_new(profile->frames.count, sizeof(struct gap *));
    for (size_t i = 0; i < profile->frames.count; i++) {
        const struct frame *frame = &profile->frames.items[i];
        uint32_t id = 0;
        if (pair_set_find(&gaps->keys, frame->name, frame->module, &id)) {
            by_frame[i] = &gaps->list.items[id];
        }
    }
    return by_frame;
}

static void weigh_gaps(const struct profile *profile, struct gaps *gaps)
{
    struct gap **by_frame = gaps_by_frame(profile, gaps);
    uint64_t *weights = memory_new(profile->stacks.count, sizeof *weights);
    for (size_t i = 0; i < profile->rows.count; i++) {
        weights[profile->rows.items[i].stack] += profile_value(profile, i).weight;
    }
    for (size_t leaf = 1; leaf < profile->stacks.count; leaf++) {
        for (size_t at = leaf; weights[leaf] && at != STACK_EMPTY;
             at = profile->stacks.items[at].parent) {
            struct gap *gap = by_frame[profile->stacks.items[at].frame];
            if (gap && gap->counted_stack != leaf) {
                gap->counted_stack = leaf;
                gap->weight += weights[leaf];
            }
        }
    }
    free(weights);
    free(by_frame);
}

static void explain_compiled_code(const struct module_names *names, struct text *reason)
{
    const struct module *module = names->module->process;
    size_t row = 0;
    while (!span_starts(span_of(module->jit.command), RUNTIMES[row].command)) {
        row++;
    }
    text_add_format(reason, "/tmp/perf-%d.map %s; %s", module->jit.pid,
                    names->map_fault ? names->map_fault : "does not list it", RUNTIMES[row].remedy);
}

static void explain_stripped(const struct module *module, struct text *reason)
{
    struct debug_search search = module_debug_search(module, module->path);
    if (module->debug.start) {
        text_add_string(reason, "neither it nor its debug file has symbols for that code");
        return;
    }
    text_add_string(reason, "it is stripped");
    if (module->mismatched_debug_path.length > 0) {
        text_add_format(reason, ", and %s is damaged or not the debug file of this build",
                        text_string(&module->mismatched_debug_path));
    }
    text_add_string(reason, "; ");
    debug_package_advise(search.roots[search.roots[0] < 0], module->path, reason);
    if (!debuginfod_is_configured()) {
        text_add_string(reason, ", or set DEBUGINFOD_URLS");
    }
}

static void explain_file(const struct module_names *names, bool too_many_files, struct text *reason)
{
    const struct module *module = names->module;
    if (names->overwritten || module->file.rewritten) {
        text_add_string(reason, "it was overwritten or cut short while it was profiled");
    } else if (module->file.image.start && names->lacks_sections) {
        text_add_string(reason, "its section headers are missing or damaged");
    } else if (module->file.image.start) {
        explain_stripped(module, reason);
    } else if (module->kind == MODULE_KERNEL_PAGE) {
        text_add_string(reason, "it may be another kernel's; read the file where it was recorded, "
                                "or record to a file and bring it with `perf archive`");
    } else if (module->source == MODULES_RECORDED) {
        text_add_string(reason, "the build that was recorded is neither there nor in ~/.debug; "
                                "bring it with `perf archive`");
    } else if (too_many_files) {
        text_add_format(reason, "more than %s files were mapped", grouped(HELD_FILE_LIMIT).digits);
    } else if (module->deleted) {
        text_add_string(reason, "it was deleted or replaced; only root can open such a file, and "
                                "only while its process runs");
    } else {
        text_add_string(reason, "it is not ELF, may not be read, or was gone before it was opened");
    }
}

static void note_gap(struct profile *profile, const struct module_names *names, bool too_many_files,
                     double percent)
{
    const struct module *module = names->module;
    struct text reason = {0};
    bool anonymous = module_is_anonymous(module);
    if (anonymous) {
        explain_compiled_code(names, &reason);
    } else {
        explain_file(names, too_many_files, &reason);
    }
    profile_note(profile, "%s lacks names in %.0f%% of the stacks: %s.",
                 anonymous ? "Code compiled at run time" : module->path, percent,
                 text_string(&reason));
    text_release(&reason);
}

static void note_doubt(struct profile *profile, const struct gap *gap, double percent)
{
    const char *name = profile_string(profile, gap->doubt->frame.name);
    if (gap->doubt->folded_with) {
        profile_note(profile,
                     "%.200s, in %.0f%% of the stacks, may be %.200s: their code is the same, and "
                     "was merged. To tell them apart, build %s with -fno-ipa-icf (gcc) and link it "
                     "with --icf=none.",
                     name, percent, profile_string(profile, gap->doubt->folded_with),
                     gap->names->module->path);
    } else {
        profile_note(
            profile,
            "%.200s, in %.0f%% of the stacks, cannot be demangled: for its name, build %s with -g.",
            name, percent, gap->names->module->path);
    }
}

static void note_heaviest(struct profile *profile, struct gaps *gaps, bool too_many_files)
{
    for (int noted = 0; noted < NOTE_LIMIT; noted++) {
        struct gap *heaviest = gaps->list.items;
        for (size_t i = 0; i < gaps->list.count; i++) {
            heaviest =
                gaps->list.items[i].weight > heaviest->weight ? &gaps->list.items[i] : heaviest;
        }
        double percent = 100 * (double)heaviest->weight / (double)profile_total(profile).weight;
        if (percent < LEAST_PERCENT) {
            return;
        }
        if (heaviest->doubt) {
            note_doubt(profile, heaviest, percent);
        } else {
            note_gap(profile, heaviest->names, too_many_files, percent);
        }
        heaviest->weight = 0;
    }
}

/* Of the kernel's pages, only a recorded vDSO that we lack has a remedy. */
static bool could_have_names(const struct module *module)
{
    return module->kind != MODULE_KERNEL_PAGE ||
           (module->source == MODULES_RECORDED && !module->file.image.start &&
            span_starts(span_of(module->path), "[vdso]"));
}

/* Leaves `gaps` empty. */
static void note_weighty(struct profile *profile, struct gaps *gaps, bool too_many_files)
{
    if (gaps->list.count > 0 && profile_total(profile).weight > 0) {
        weigh_gaps(profile, gaps);
        note_heaviest(profile, gaps, too_many_files);
    }
    pair_set_release(&gaps->keys);
    free(gaps->list.items);
    *gaps = (struct gaps){0};
}

void missing_names_note(const struct module_names *modules, size_t count, bool too_many_files,
                        struct profile *profile)
{
    struct gaps gaps = {0};
    for (size_t i = 0; i < count; i++) {
        if (modules[i].unnamed_count > 0 && could_have_names(modules[i].module) &&
            !is_shown_as_interpreter(profile, &modules[i])) {
            add_gap(&gaps, &modules[i]);
        }
    }
    /* A name that is merely doubtful never takes the note of one that is missing. */
    note_weighty(profile, &gaps, too_many_files);
    for (size_t i = 0; i < count; i++) {
        add_doubts(&gaps, &modules[i]);
    }
    note_weighty(profile, &gaps, too_many_files);
}
