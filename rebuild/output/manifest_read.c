#include "rebuild/output/manifest.h"

#include <errno.h>
#include <stdio.h>

bool manifest_read(const char *folder, json_t **manifest, struct error *error) {
    char *path = memory_printf("%s/manifest.json", folder);
    FILE *file = fopen(path, "re");
    json_error_t problem;
    *manifest = file ? json_loadf(file, JSON_ALLOW_NUL, &problem) : nullptr;
    const char *format = nullptr;
    json_int_t version = 0;
    bool ok = false;
    if (!file)
        error_set(error, errno == ENOENT ? STATUS_USAGE : STATUS_IO, "%s: cannot open: %m", path);
    else if (ferror(file))
        error_set(error, STATUS_IO, "%s: cannot read: %m", path);
    else if (!*manifest)
        error_set(error, STATUS_DAMAGED, "%s: offset %d: %s", path, problem.position, problem.text);
    else if (json_unpack(*manifest, "{s:s, s:I}", "format", &format, "version", &version) ||
             strcmp(format, MANIFEST_FORMAT) != 0)
        error_set(error, STATUS_DAMAGED, "%s is not a manifest of rekindle's", path);
    else if (version > MANIFEST_VERSION)
        error_set(error, STATUS_REFUSED, "%s has version %lld; it needs a newer rekindle", path, version);
    else
        ok = true;
    if (file)
        (void)fclose(file);
    if (!ok) {
        json_decref(*manifest);
        *manifest = nullptr;
    }
    free(path);
    return ok;
}
