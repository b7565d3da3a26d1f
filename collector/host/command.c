#include "collector/host/command.h"

#include "collector/host/clock.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const uint64_t GRACE_NS = 3 * SECOND_NS;

/* Waits for the parent at the gate, a socket that closes on exec. If exec fails, the child sends
 * its errno through it. */
static _Noreturn void run_child(int gate, char *const *words)
{
    char go = 0;
    if (read(gate, &go, 1) == 1) {
        execvp(words[0], words);
        int number = errno;
        send(gate, &number, sizeof number, MSG_NOSIGNAL);
    }
    _exit(127);
}

bool command_prepare(struct command *command, char *const *words, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return error_from_errno(err, "cannot start %s", words[0]);
    }
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        run_child(ends[1], words);
    }
    if (pid < 0) {
        error_from_errno(err, "cannot start %s", words[0]);
        close(ends[0]);
    } else {
        *command = (struct command){.name = words[0], .pid = pid, .gate = ends[0]};
    }
    close(ends[1]);
    return pid > 0;
}

bool command_release(struct command *command, struct error *err)
{
    int number = 0;
    send(command->gate, "", 1, MSG_NOSIGNAL);
    ssize_t length = TEMP_FAILURE_RETRY(read(command->gate, &number, sizeof number));
    close(command->gate);
    command->gate = -1;
    if (length != sizeof number) {
        return true;
    }
    errno = number;
    error_from_errno(err, "cannot run %s", command->name);
    return error_remedy(err, "Check its name and that it is executable. A program that is not on "
                             "PATH needs its directory, as in ./server.");
}

bool command_is_running(const struct command *command)
{
    siginfo_t ended = {0};
    return command->pid > 0 &&
           waitid(P_PID, (id_t)command->pid, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           ended.si_pid == 0;
}

static void stop(const struct command *command)
{
    kill(command->pid, SIGTERM);
    uint64_t deadline = clock_now_ns() + GRACE_NS;
    while (command_is_running(command) && clock_now_ns() < deadline) {
        usleep(2000);
    }
    if (command_is_running(command)) {
        kill(command->pid, SIGKILL);
    }
}

int command_finish(struct command *command)
{
    if (command->pid <= 0) {
        return command->status;
    }
    if (command->gate >= 0) {
        close(command->gate);
        command->gate = -1;
    }
    bool stopped = command_is_running(command);
    if (stopped) {
        stop(command);
    }
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(command->pid, &status, 0));
    command->pid = 0;
    if (!stopped) {
        command->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    }
    return command->status;
}
