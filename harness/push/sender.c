#include "harness/push/sender.h"

#include "collector/host/clock.h"
#include "harness/push/store.h"
#include "model/base/memory.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    QUEUE_LENGTH =
        400, /* over an hour of the usual intervals, after which Pyroscope refuses them */
    QUEUE_BYTES = 16 << 20,
    TIMEOUT_MS = 10000,
    FIRST_PAUSE_MS = 250,
    LONGEST_PAUSE_MS = 60000,
    CLOSING_MS = 5000,
};

/* A request is a file in memory, whose descriptor is passed over the socket. That takes no time,
 * and a writer that dies cannot leave half a request. */
struct queue {
    int files[QUEUE_LENGTH]; /* the oldest first */
    size_t count;
    off_t bytes;
    size_t delivered;
    size_t dropped;
    bool closed; /* no more will come */
};

struct descriptor_message {
    struct msghdr header;
    struct iovec data;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct cmsghdr *prepare_message(struct descriptor_message *message)
{
    *message = (struct descriptor_message){.data = {&message->byte, 1}};
    message->header = (struct msghdr){.msg_iov = &message->data,
                                      .msg_iovlen = 1,
                                      .msg_control = message->control,
                                      .msg_controllen = sizeof message->control};
    return CMSG_FIRSTHDR(&message->header);
}

static void remove_oldest(struct queue *queue, bool delivered)
{
    queue->bytes -= lseek(queue->files[0], 0, SEEK_END);
    close(queue->files[0]);
    memmove(queue->files, queue->files + 1, --queue->count * sizeof *queue->files);
    queue->delivered += delivered;
    queue->dropped += !delivered;
}

static void receive(struct queue *queue, int socket)
{
    for (;;) {
        struct descriptor_message message;
        struct cmsghdr *control = prepare_message(&message);
        ssize_t got = recvmsg(socket, &message.header, MSG_DONTWAIT);
        if (got <= 0) {
            queue->closed = got == 0;
            return;
        }
        if (message.header.msg_controllen == 0) {
            queue->dropped++;
            continue;
        }
        int file = -1;
        memcpy(&file, CMSG_DATA(control), sizeof file);
        queue->bytes += lseek(file, 0, SEEK_END);
        while (queue->count == QUEUE_LENGTH || (queue->count > 0 && queue->bytes > QUEUE_BYTES)) {
            remove_oldest(queue, false);
        }
        queue->files[queue->count++] = file;
    }
}

static int64_t now_ms(void)
{
    return (int64_t)(clock_now_ns() / MILLISECOND_NS);
}

struct attempts {
    struct sender_voice voice;
    int64_t next_ms;
    int64_t pause_ms; /* 0 while the store takes requests */
    bool was_refused;
};

/* Each spell of trouble is said once. */
static void attempt(struct store *store, struct queue *queue, struct attempts *attempts,
                    long timeout_ms)
{
    lseek(queue->files[0], 0, SEEK_SET);
    FILE *stream = fdopen(dup(queue->files[0]), "r");
    json_t *body = stream ? json_loadf(stream, 0, NULL) : NULL;
    if (stream) {
        fclose(stream);
    }
    struct error err;
    enum delivery delivery = store_post(store, body, timeout_ms, &err);
    json_decref(body);
    if (delivery == DELIVERY_FAILED) {
        if (attempts->pause_ms == 0) {
            error_prefix(&err, "cannot push, and will try again");
            attempts->voice.warn(&err);
        }
        attempts->pause_ms = attempts->pause_ms ? 2 * attempts->pause_ms : FIRST_PAUSE_MS;
        attempts->pause_ms =
            attempts->pause_ms < LONGEST_PAUSE_MS ? attempts->pause_ms : LONGEST_PAUSE_MS;
        attempts->next_ms = now_ms() + attempts->pause_ms;
        return;
    }
    remove_oldest(queue, delivery == DELIVERED);
    if (delivery == DELIVERY_REFUSED && !attempts->was_refused) {
        error_prefix(&err, "a profile was dropped");
        attempts->voice.warn(&err);
    } else if (delivery == DELIVERED && (attempts->pause_ms > 0 || attempts->was_refused)) {
        attempts->voice.say("Pushing again, with %zu waiting and %zu dropped so far", queue->count,
                            queue->dropped);
    }
    attempts->was_refused = delivery == DELIVERY_REFUSED;
    attempts->pause_ms = 0;
}

static bool serve(struct store *store, int socket, struct sender_voice voice)
{
    struct queue queue = {0};
    struct attempts attempts = {.voice = voice};
    while (!queue.closed) {
        int64_t wait_ms = attempts.next_ms - now_ms();
        poll(&(struct pollfd){socket, .events = POLLIN}, 1,
             queue.count == 0 ? -1
             : wait_ms > 0    ? (int)wait_ms
                              : 0);
        receive(&queue, socket);
        if (queue.count > 0 && !queue.closed && now_ms() >= attempts.next_ms) {
            attempt(store, &queue, &attempts, TIMEOUT_MS);
        }
    }
    /* The time runs out only while nothing is delivered. */
    attempts.pause_ms = attempts.pause_ms > 0;
    for (int64_t end_ms = now_ms() + CLOSING_MS, left = CLOSING_MS; queue.count > 0 && left > 0;
         left = end_ms - now_ms()) {
        attempt(store, &queue, &attempts, (long)left);
        end_ms = attempts.pause_ms == 0 ? now_ms() + CLOSING_MS : end_ms;
        poll(NULL, 0, attempts.pause_ms == 0 ? 0 : 2 * FIRST_PAUSE_MS);
    }
    size_t dropped = queue.dropped + queue.count;
    if (queue.delivered + dropped > 0) {
        voice.say("Pushed %zu of %zu profiles; %zu dropped", queue.delivered,
                  queue.delivered + dropped, dropped);
    }
    return queue.delivered > 0 || dropped == 0;
}

/* It ends when the socket closes, so that a signal to the whole group loses no profile. */
static _Noreturn void run_sender(const char *url, int socket, struct sender_voice voice)
{
    prctl(PR_SET_NAME, "flamerig-push");
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    struct error err = {0};
    struct store *store = store_new(url, &err);
    if (send(socket, &err, sizeof err, MSG_NOSIGNAL) < 0 || !store) {
        _exit(1);
    }
    _exit(serve(store, socket, voice) ? 0 : 1);
}

bool sender_start(struct sender *sender, const char *url, struct sender_voice voice,
                  struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        return error_from_errno(err, "cannot start pushing");
    }
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        run_sender(url, ends[1], voice);
    }
    close(ends[1]);
    store_forget_credentials();
    if (pid < 0 || recv(ends[0], err, sizeof *err, 0) != sizeof *err) {
        error_set(err, "cannot start the process that pushes");
    }
    *sender = (struct sender){pid > 0 ? pid : 0, ends[0]};
    if (err->cause[0]) {
        sender_finish(sender);
    }
    return !err->cause[0];
}

bool sender_add(const struct sender *sender, json_t *body, struct error *err)
{
    int file = memfd_create("request", MFD_CLOEXEC);
    char *text = json_dumps(body, JSON_COMPACT);
    json_decref(body);
    struct descriptor_message message;
    struct cmsghdr *control = prepare_message(&message);
    *control = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(control), &file, sizeof file);
    bool added = (file >= 0 && text && write(file, text, strlen(text)) == (ssize_t)strlen(text) &&
                  sendmsg(sender->socket, &message.header, MSG_DONTWAIT | MSG_NOSIGNAL) == 1) ||
                 error_from_errno(err, "a profile was dropped, since it could not be queued");
    free(text);
    if (file >= 0) {
        close(file);
    }
    return added;
}

bool sender_finish(struct sender *sender)
{
    int status = 0;
    if (sender->pid > 0) {
        shutdown(sender->socket, SHUT_WR);
        TEMP_FAILURE_RETRY(waitpid(sender->pid, &status, 0));
        close(sender->socket);
    }
    *sender = (struct sender){0};
    return status == 0;
}
