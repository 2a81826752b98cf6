#include "formats/source/descriptors.h"

#include "formats/base/vector.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum { CLOSED = -1, MOST_DESCRIPTORS = 4096 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VECTOR(struct cached_descriptor *) open_descriptors;
static size_t next_victim;

/* Leaves most of the process's descriptors to output, spill files and sockets. */
static size_t capacity(void) {
    struct rlimit limit = {};
    (void)getrlimit(RLIMIT_NOFILE, &limit);
    return MIN(limit.rlim_cur / 4, MOST_DESCRIPTORS);
}

static bool pin_if_open(struct cached_descriptor *descriptor) {
    for (int users = descriptor->users; users >= 0;)
        if (atomic_compare_exchange_weak(&descriptor->users, &users, users + 1))
            return true;
    return false;
}

/* Needs the lock. */
static void close_if_idle(struct cached_descriptor *descriptor) {
    if (!atomic_compare_exchange_strong(&descriptor->users, &(int){}, CLOSED))
        return;
    close(descriptor->number);
    struct cached_descriptor *last = open_descriptors.items[--open_descriptors.count];
    last->slot = descriptor->slot;
    open_descriptors.items[last->slot] = last;
}

/* Needs the lock. Descriptors in use are passed over, so the cache can exceed its capacity by one for each thread. */
static void make_room(size_t most) {
    for (size_t tries = open_descriptors.count; tries && open_descriptors.count >= most; tries--)
        close_if_idle(open_descriptors.items[next_victim++ % open_descriptors.count]);
}

void descriptor_init(struct cached_descriptor *descriptor, char *path) {
    descriptor->path = path;
    atomic_init(&descriptor->users, CLOSED);
}

bool descriptor_pin(struct cached_descriptor *descriptor) {
    if (pin_if_open(descriptor))
        return true;
    /* Outside the lock, since a sick mount can take any time. O_NONBLOCK keeps a named pipe from doing so too. */
    int number = open(descriptor->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (number < 0)
        return false;
    size_t most = capacity();
    pthread_mutex_lock(&lock);
    if (pin_if_open(descriptor)) {
        close(number);
    } else {
        make_room(most);
        descriptor->number = number;
        descriptor->slot = open_descriptors.count;
        *vector_add(&open_descriptors) = descriptor;
        descriptor->users = 1;
    }
    pthread_mutex_unlock(&lock);
    return true;
}

void descriptor_unpin(struct cached_descriptor *descriptor) {
    descriptor->users--;
}

void descriptor_release(struct cached_descriptor *descriptor) {
    pthread_mutex_lock(&lock);
    close_if_idle(descriptor);
    pthread_mutex_unlock(&lock);
    free(descriptor->path);
}
