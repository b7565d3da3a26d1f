#include "harness/push/store.h"

#include "collector/host/files.h"
#include "harness/push/request.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dlfcn.h>
#include <stdlib.h>

#define PYROSCOPE_PATH "/push.v1.PusherService/Push"
#define PARCA_PATH "/api/profiles/writeraw"
#define TOKEN "FLAMERIG_PUSH_TOKEN"
#define TOKEN_FILE "FLAMERIG_PUSH_TOKEN_FILE"
#define USER "FLAMERIG_PUSH_USER"
#define PASSWORD "FLAMERIG_PUSH_PASSWORD"
#define TENANT "FLAMERIG_PUSH_TENANT"

enum {
    ANSWER_KEPT = 300
};

enum store_kind {
    STORE_PYROSCOPE,
    STORE_PARCA,
    STORE_KINDS
};

struct store {
    char *urls[STORE_KINDS]; /* NULL for a kind that it is known not to be */
    CURL *handle;
    struct text answer;
    char failure[CURL_ERROR_SIZE];

    __typeof__(curl_easy_setopt) *set;
    __typeof__(curl_easy_perform) *perform;
    __typeof__(curl_easy_getinfo) *get;
    __typeof__(curl_easy_cleanup) *clean_up;
    __typeof__(curl_slist_append) *append;
    __typeof__(curl_slist_free_all) *free_list;
};

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* The message does not repeat the URL, which may hold a password. */
static bool read_url(struct store *store, const char *url, struct error *err)
{
    struct span base = span_of(url);
    struct span rest = base;
    bool is_http = span_drop_prefix(&rest, "http://") || span_drop_prefix(&rest, "https://");
    size_t host_length = strcspn(rest.bytes, "/");
    if (is_http && strchr(url, '@')) {
        error_set(err, "the URL of --push holds credentials, which every user could see");
        return error_remedy(err, "Set " USER " and " PASSWORD ", or " TOKEN ".");
    }
    if (!is_http || host_length == 0 || strpbrk(url, "?# \t\n")) {
        error_set(err, "--push needs the URL of a store, without a query");
        return error_remedy(err, "Give one such as http://localhost:4040 for Pyroscope, or "
                                 "http://localhost:7070 for Parca.");
    }
    span_drop_suffix(&base, "/");
    if (span_ends(base, "/profiles/writeraw")) {
        store->urls[STORE_PARCA] = string_format("%.*s", (int)base.length, url);
        return true;
    }
    if (!span_drop_suffix(&base, PYROSCOPE_PATH) && !span_drop_suffix(&base, "/ingest")) {
        store->urls[STORE_PARCA] = string_format("%.*s" PARCA_PATH, (int)base.length, url);
    }
    store->urls[STORE_PYROSCOPE] = string_format("%.*s" PYROSCOPE_PATH, (int)base.length, url);
    return true;
}

static size_t keep_answer(char *bytes, size_t size, size_t count, void *context)
{
    struct text *answer = context;
    size_t room = ANSWER_KEPT - answer->length;
    text_add(answer, bytes, size * count < room ? size * count : room);
    return size * count;
}

/* Loaded on demand, since it brings some thirty libraries. It follows no redirect, and verifies
 * certificates, unless it is told otherwise. */
static bool start_curl(struct store *store, struct error *err)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    if (!library) {
        error_set(err, "--push needs libcurl (%s)", dlerror());
        return error_remedy(err, "Install libcurl4. The static file cannot push: use the package.");
    }
    CURL *(*begin)(void) = dlsym(library, "curl_easy_init");
    store->set = dlsym(library, "curl_easy_setopt");
    store->perform = dlsym(library, "curl_easy_perform");
    store->get = dlsym(library, "curl_easy_getinfo");
    store->clean_up = dlsym(library, "curl_easy_cleanup");
    store->append = dlsym(library, "curl_slist_append");
    store->free_list = dlsym(library, "curl_slist_free_all");
    store->handle = begin();
    if (!store->handle) {
        return error_set(err, "libcurl did not start");
    }
    store->set(store->handle, CURLOPT_USERAGENT, "flamerig/" FLAMERIG_VERSION);
    store->set(store->handle, CURLOPT_ERRORBUFFER, store->failure);
    store->set(store->handle, CURLOPT_WRITEFUNCTION, keep_answer);
    store->set(store->handle, CURLOPT_WRITEDATA, &store->answer);
    store->set(store->handle, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
    store->set(store->handle, CURLOPT_USERNAME, setting(USER));
    store->set(store->handle, CURLOPT_PASSWORD, setting(PASSWORD));
    if (setting("SSL_CERT_FILE")) {
        store->set(store->handle, CURLOPT_CAINFO, setting("SSL_CERT_FILE"));
    }
    return true;
}

static bool add_header(const struct store *store, struct curl_slist **headers, const char *start,
                       const char *value, struct error *err)
{
    if (value && strpbrk(value, "\r\n")) {
        error_set(err, "the value for \"%s\" has more than one line", start);
        return error_remedy(err, "Check " TOKEN ", " TOKEN_FILE " and " TENANT ".");
    }
    if (value) {
        char *header = string_format("%s %s", start, value);
        *headers = store->append(*headers, header);
        free(header);
    }
    return true;
}

/* The token's file is read for each request, since tokens are replaced while we run. */
static bool make_headers(const struct store *store, struct curl_slist **headers, struct error *err)
{
    struct host_files files = {0};
    char *path = setting(TOKEN_FILE) ? realpath(setting(TOKEN_FILE), NULL) : NULL;
    const char *token = setting(TOKEN_FILE) ? NULL : setting(TOKEN);
    token = path ? host_read(&files, "%s", path + 1) : token;
    bool good = token || !setting(TOKEN_FILE) ||
                error_set(err, "cannot read %s, which " TOKEN_FILE " names", setting(TOKEN_FILE));
    good = good && add_header(store, headers, "Content-Type:", "application/json", err) &&
           add_header(store, headers, "Authorization: Bearer", token, err) &&
           add_header(store, headers, "X-Scope-OrgID:", setting(TENANT), err);
    *headers = store->append(*headers, "Expect:");
    free(path);
    host_files_release(&files);
    return good;
}

struct store *store_new(const char *url, struct error *err)
{
    struct store *store = memory_new(1, sizeof *store);
    struct curl_slist *headers = NULL;
    bool good =
        read_url(store, url, err) && start_curl(store, err) && make_headers(store, &headers, err);
    if (headers) {
        store->free_list(headers);
    }
    if (!good) {
        store_free(store);
        return NULL;
    }
    return store;
}

void store_free(struct store *store)
{
    if (store->handle) {
        store->clean_up(store->handle);
    }
    free(store->urls[STORE_PYROSCOPE]);
    free(store->urls[STORE_PARCA]);
    text_release(&store->answer);
    free(store);
}

void store_forget_credentials(void)
{
    unsetenv(TOKEN);
    unsetenv(PASSWORD);
}

/* The status, or 0 without an answer. A web page counts as 404: Parca, like a proxy that wants a
 * login, answers any path with one. */
static long post_to(struct store *store, enum store_kind kind, const json_t *body,
                    struct error *err)
{
    struct curl_slist *headers = NULL;
    char *text = json_dumps(body, JSON_COMPACT);
    long status = 0;
    const char *type = NULL;
    text_truncate(&store->answer, 0);
    if (make_headers(store, &headers, err)) {
        store->set(store->handle, CURLOPT_URL, store->urls[kind]);
        store->set(store->handle, CURLOPT_HTTPHEADER, headers);
        store->set(store->handle, CURLOPT_POSTFIELDS, text);
        if (store->perform(store->handle) == CURLE_OK) {
            store->get(store->handle, CURLINFO_RESPONSE_CODE, &status);
            store->get(store->handle, CURLINFO_CONTENT_TYPE, &type);
        } else {
            error_set(err, "%s", store->failure);
        }
    }
    store->free_list(headers);
    free(text);
    return status == 405 || status == 501 || (status == 200 && type && strstr(type, "html"))
               ? 404
               : status;
}

static enum delivery judge(const struct store *store, long status, struct error *err)
{
    if (status / 100 == 2) {
        return DELIVERED;
    }
    if (status == 400 || status == 413 || status == 422) {
        error_set(err, "the store answered %ld: %s", status, text_string(&store->answer));
        return DELIVERY_REFUSED;
    }
    if (status == 401 || status == 403) {
        error_set(err, "the store answered %ld", status);
        error_remedy(err, "Check " USER " and " PASSWORD ", " TOKEN " or " TENANT ".");
    } else if (status == 404 || status / 100 == 3) {
        error_set(err, "neither Pyroscope nor Parca answers at that URL");
        error_remedy(err, "Check the URL of --push. Redirects are not followed.");
    } else if (status != 0) {
        error_set(err, "the store answered %ld", status);
    }
    return DELIVERY_FAILED;
}

enum delivery store_post(struct store *store, json_t *body, long timeout_ms, struct error *err)
{
    store->set(store->handle, CURLOPT_TIMEOUT_MS, timeout_ms);
    long status = 404;
    for (enum store_kind kind = 0; status == 404 && kind < STORE_KINDS; kind++) {
        if (!store->urls[kind]) {
            continue;
        }
        if (kind == STORE_PARCA) {
            push_request_for_parca(body);
        }
        status = post_to(store, kind, body, err);
        if (status / 100 == 2) {
            free(store->urls[!kind]);
            store->urls[!kind] = NULL;
        }
    }
    return judge(store, status, err);
}
