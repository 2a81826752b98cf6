#include "cmd/inspect/findings.h"

#include "cmd/common/metrics.h"
#include "cmd/common/print.h"
#include "rebuild/output/manifest.h"

#include <stdarg.h>

static const char *const kind_names[] = {
    [CHECK_DAMAGE] = "damage", [CHECK_GAP] = "gap", [CHECK_UNCHECKED] = "unchecked", [CHECK_NOTE] = "note"};

void findings_add(struct findings *findings, enum check_finding kind, struct location location, const char *format,
                  ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = memory_vprintf(format, arguments);
    va_end(arguments);
    char *path = source_path_name(location.source, location.path);
    if (!findings->list)
        findings->list = json_array();
    json_array_append_new(findings->list, json_pack("{ss so so}", "kind", kind_names[kind], "path", json_text(path),
                                                    "message", json_text(message)));
    findings->counts[kind]++;
    free(path);
    free(message);
}

void findings_add_fault(struct findings *findings, struct location location, const struct error *fault) {
    findings_add(findings, fault->status == STATUS_REFUSED ? CHECK_UNCHECKED : CHECK_DAMAGE, location, "%s",
                 fault->message);
}

static void print_findings(const struct findings *findings, enum status status, const char *checked) {
    size_t number;
    const json_t *finding;
    json_array_foreach(findings->list, number, finding) {
        const char *kind = json_string_value(json_object_get(finding, "kind"));
        bool is_note = !strcmp(kind, kind_names[CHECK_NOTE]);
        if (is_note && print_verbosity() == VERBOSITY_QUIET)
            continue;
        print_part(is_note ? STYLE_WARNING : STYLE_BAD, "%s: ", kind);
        print_line("%s", json_string_value(json_object_get(finding, "message")));
    }
    if (print_verbosity() == VERBOSITY_QUIET)
        return;
    print_part(STYLE_PLAIN, "Checked %s: ", checked);
    if (status == STATUS_OK)
        print_part(STYLE_GOOD, "nothing wrong was found");
    for (int kind = 0, shown = 0; kind < CHECK_NOTE; kind++) {
        static const char *const labels[] = {"damaged", "with a gap before", "not readable here"};
        if (findings->counts[kind])
            print_part(STYLE_BAD, "%s%zu %s", shown++ ? ", " : "", findings->counts[kind], labels[kind]);
    }
    print_line(".");
}

void findings_conclude(struct findings *findings, struct invocation *invocation, const char *checked) {
    if (findings->counts[CHECK_DAMAGE] || findings->counts[CHECK_GAP])
        invocation->status = STATUS_DIFFERENT;
    else if (findings->counts[CHECK_UNCHECKED])
        invocation->status = STATUS_REFUSED;
    for (int kind = 0; kind < CHECK_KINDS; kind++)
        metric_add("check_findings", "What the check found", (double)findings->counts[kind], "kind", kind_names[kind],
                   nullptr);
    if (!invocation->json)
        print_findings(findings, invocation->status, checked);
    json_object_set_new(invocation->result, "findings", findings->list ? findings->list : json_array());
    findings->list = nullptr;
}
