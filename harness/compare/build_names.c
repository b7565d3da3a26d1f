#include "harness/compare/build_names.h"

#include "model/base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_COMMAND = 15 /* the kernel cuts a longer name */
};

struct command_use {
    uint64_t samples[2];
};

struct command_uses {
    struct string_set names;
    ARRAY(struct command_use) uses; /* by the name's number */
};

static void count_commands(struct command_uses *commands, const struct profile *profile, int side)
{
    uint32_t *roots = memory_new(profile->stacks.count, sizeof *roots);
    for (uint32_t stack = STACK_EMPTY + 1; stack < profile->stacks.count; stack++) {
        uint32_t parent = profile->stacks.items[stack].parent;
        roots[stack] = parent == STACK_EMPTY ? stack : roots[parent];
    }
    for (size_t i = 0; i < profile->rows.count; i++) {
        uint32_t root = roots[profile->rows.items[i].stack];
        if (root == STACK_EMPTY || profile_leaf(profile, root)->kind != FRAME_COMMAND) {
            continue;
        }
        const char *name = profile_string(profile, profile_leaf(profile, root)->name);
        uint32_t number = string_set_add(&commands->names, name, strlen(name));
        if (number == commands->uses.count) {
            ARRAY_PUSH(commands->uses, {{0}});
        }
        commands->uses.items[number].samples[side] += profile_value(profile, i).samples;
    }
    free(roots);
}

/* NULL if the other side has all of this side's commands. */
static const char *own_command(const struct command_uses *commands, int side)
{
    const char *busiest = NULL;
    uint64_t most = 0;
    for (size_t i = 0; i < commands->uses.count; i++) {
        const uint64_t *samples = commands->uses.items[i].samples;
        if (samples[!side] == 0 && samples[side] > most) {
            most = samples[side];
            busiest = commands->names.strings.items[i].bytes;
        }
    }
    return busiest;
}

/* Whether the name is "[FILE]", of the file that the command is named after. */
static bool names_file_of(const char *name, const char *command)
{
    size_t length = strlen(command);
    return name[0] == '[' && strncmp(name + 1, command, length) == 0 &&
           (length == LONGEST_COMMAND || strcmp(name + 1 + length, "]") == 0);
}

static uint32_t renamed_frame(struct profile *profile, uint32_t number, const char *command,
                              const char *united)
{
    struct frame frame = profile->frames.items[number];
    const char *name = profile_string(profile, frame.name);
    if (frame.kind == FRAME_COMMAND && strcmp(name, command) == 0) {
        frame.name = profile_intern_string(profile, united);
    } else if (frame.kind == FRAME_USER && names_file_of(name, command)) {
        char *bracketed = string_format("[%s]", united);
        frame.name = profile_intern_string(profile, bracketed);
        free(bracketed);
    } else {
        return number;
    }
    return profile_frame(profile, frame);
}

/* Moves the samples to stacks with the new name. The old stacks stay, with none. */
static void rename_command(struct profile *profile, const char *command, const char *united)
{
    size_t count = profile->stacks.count;
    uint32_t *moved = memory_new(count, sizeof *moved);
    for (size_t i = STACK_EMPTY + 1; i < count; i++) {
        struct stack stack = profile->stacks.items[i];
        uint32_t frame = renamed_frame(profile, stack.frame, command, united);
        moved[i] = profile_stack(profile, moved[stack.parent], frame);
    }
    struct row_table old = profile->rows;
    profile->rows = (struct row_table){.slice_ns = old.slice_ns};
    for (size_t i = 0; i < old.count; i++) {
        struct error cannot_overflow;
        struct row row = old.items[i];
        row.stack = moved[row.stack];
        profile_add(profile, row, row_table_value(&old, i, 0), &cannot_overflow);
    }
    row_table_release(&old);
    free(moved);
}

void build_names_unite(struct profile *const *profiles, size_t count)
{
    struct command_uses commands = {0};
    for (size_t i = 0; i < count; i++) {
        count_commands(&commands, profiles[i], i >= count / 2);
    }
    const char *own[] = {own_command(&commands, 0), own_command(&commands, 1)};
    if (own[0] && own[1]) {
        char *united = string_format("%s|%s", own[0], own[1]);
        for (size_t i = 0; i < count; i++) {
            rename_command(profiles[i], own[i >= count / 2], united);
        }
        free(united);
    }
    free(commands.uses.items);
    string_set_release(&commands.names);
}
