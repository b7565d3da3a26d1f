#include "analyzer/annotate/json.h"

#include "analyzer/output/json.h"

static json_t *with_cost(json_t *row, struct cost cost, struct cost whole)
{
    json_object_update_new(
        row, json_pack("{so so so so}", "self", json_of_count(cost.self.samples), "self_percent",
                       json_of_real(100 * count_proportion(cost.self, whole.self)), "calls",
                       json_of_count(cost.calls.samples), "calls_percent",
                       json_of_real(100 * count_proportion(cost.calls, whole.calls))));
    return row;
}

static json_t *line_json(const struct annotated_line *line)
{
    return json_pack("{so sI so so}", "file", json_of_bytes(line->source.file), "line",
                     (json_int_t)line->source.line, "text", json_of_bytes(line->text), "inlined",
                     json_of_strings(line->inlined.names.items, line->inlined.names.count));
}

static json_t *instruction_json(const struct annotation *annotation,
                                const struct annotated_instruction *instruction)
{
    return json_pack(
        "{so so so sI so so so}", "address", json_of_count(instruction->address), "text",
        json_of_bytes(instruction->text), "file", json_of_bytes(instruction->source.file), "line",
        (json_int_t)instruction->source.line, "inlined", json_of_bytes(instruction->inlined),
        "function", json_of_bytes(instruction->within), "module",
        json_of_bytes(annotation->programs.items[instruction->program].path));
}

json_t *annotation_json(const struct annotation *annotation)
{
    json_t *lines = json_array();
    for (size_t i = 0; i < annotation->lines.count; i++) {
        const struct annotated_line *line = &annotation->lines.items[i];
        json_array_append_new(lines, with_cost(line_json(line), line->cost, annotation->whole));
    }
    json_t *instructions = json_array();
    for (size_t i = 0; i < annotation->instructions.count; i++) {
        const struct annotated_instruction *instruction = &annotation->instructions.items[i];
        json_array_append_new(instructions, with_cost(instruction_json(annotation, instruction),
                                                      instruction->cost, annotation->whole));
    }
    return json_pack("{so so so so so so}", "name", json_of_bytes(annotation->name), "self",
                     json_of_count(annotation->whole.self.samples), "calls",
                     json_of_count(annotation->whole.calls.samples), "lines", lines, "instructions",
                     instructions, "notes",
                     json_of_strings(annotation->notes.items, annotation->notes.count));
}
