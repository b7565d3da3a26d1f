/* The commands that carry out one step, filled in. A run executes them; --dry-run prints them. */
#pragma once

#include "harness/plan/ladder.h"

#define SERVER_ADDRESS "198.18.0.1" /* of the block that RFC 2544 sets aside for benchmarks */
#define LOAD_ADDRESS "198.18.0.2"
#define SCRIPT_FILE "latency.lua"

enum {
    /* The window of a load that is a command, since {duration} is in whole seconds. */
    COMMAND_WINDOW_SECONDS = 1
};

enum side {
    SIDE_SERVER,
    SIDE_LOAD,
};

struct command_list {
    ARRAY(char *) commands;
};

/* What is known only when a run starts. */
struct surroundings {
    const char *directory; /* absolute */
    const char *step_directory;
    long load_seconds; /* for {duration} */
    bool dry;          /* nothing may be written there */
    const char *netns; /* a path to the server's network namespace */
    int free_port;     /* for `network = host`; 0 if none was sought */
};

/* A command that the step lacks is NULL. */
struct recipe {
    char *address;
    int port;
    char *url;
    char *request;                /* that the load sends, where we know it and it is plain HTTP */
    struct command_list knobs[2]; /* for each side */
    struct command_list setup;
    struct command_list teardown; /* the latest first */
    char *build;                  /* of our server, where it must be compiled here */
    char *server;
    char *ready;
    char *stop;
    char *pid_command;
    char *cgroup;
    char *warmup;
    char *load; /* NULL for our own generator, as is `warmup` */
    long load_seconds;
    long threads;
};

/* Release the recipe even after a failure. */
bool recipe_make(struct recipe *recipe, const struct ladder *ladder, const struct plan_step *step,
                 const struct surroundings *surroundings, struct error *err);
void recipe_release(struct recipe *recipe);

/* The command with which a knob acts on one side of the veth, or NULL. Free it. */
char *recipe_knob_command(const struct ladder *ladder, const struct setting *setting,
                          enum side side);
/* Appends the CPUs as sysfs takes them: "00000001,0000000f". */
void recipe_add_mask(struct text *text, const int *cpus, size_t count);
