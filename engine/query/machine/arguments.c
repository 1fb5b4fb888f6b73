// The values of a query's arguments. Each machine has its own, since counts of references are not
// atomic.
#include "engine/query/machine/machine.h"
#include "engine/value/elements.h"
#include "engine/value/json.h"

static pbw_status make_argument(pbw_machine* machine, const pbw_program_argument* argument,
                                pbw_item* value) {
  if (argument->is_npy) return pbw_item_parse_npy(&machine->runtime, &argument->text, value);
  if (argument->is_json) return pbw_item_parse_json(&machine->runtime, &argument->text, value);
  *value = pbw_item_text((pbw_bytes){argument->text.data, argument->text.size});
  return PBW_OK;
}

// $ARGS, from the values that are there already.
static pbw_status gather_arguments(pbw_machine* machine, pbw_item* object) {
  PBW_HELD positional = {0};
  PBW_HELD named = {0};
  PBW_TRY(pbw_container_new(&machine->runtime, PBW_ITEM_ARRAY, 0, &positional));
  PBW_TRY(pbw_container_new(&machine->runtime, PBW_ITEM_OBJECT, 0, &named));
  for (size_t i = 0; i < machine->program->argument_count; i++) {
    const char* name = machine->program->arguments[i].text.name + 1;
    pbw_item value = pbw_item_copy(&machine->arguments.cell->items[i]);
    PBW_TRY(*name ? pbw_object_put(&machine->runtime, &named, pbw_item_word(name), value)
                  : pbw_container_push(&machine->runtime, &positional, value));
  }
  PBW_TRY(pbw_container_new(&machine->runtime, PBW_ITEM_OBJECT, 4, object));
  PBW_TRY(pbw_object_put(&machine->runtime, object, pbw_item_word("positional"),
                         pbw_item_take(&positional)));
  return pbw_object_put(&machine->runtime, object, pbw_item_word("named"), pbw_item_take(&named));
}

static pbw_status gather_environment(pbw_machine* machine, pbw_item* object) {
  PBW_TRY(pbw_container_new(&machine->runtime, PBW_ITEM_OBJECT, 0, object));
  for (const char* const* entry = machine->program->environment; *entry; entry++) {
    size_t size = strcspn(*entry, "=");
    if (!(*entry)[size]) continue;
    PBW_HELD name = pbw_item_text((pbw_bytes){*entry, size});
    PBW_HELD value = pbw_item_word(*entry + size + 1);
    PBW_TRY(pbw_string_repair(&machine->runtime, &name));
    PBW_TRY(pbw_string_repair(&machine->runtime, &value));
    PBW_TRY(pbw_object_put(&machine->runtime, object, pbw_item_take(&name), pbw_item_take(&value)));
  }
  return PBW_OK;
}

pbw_status pbw_machine_make_arguments(pbw_machine* machine) {
  const pbw_program* program = machine->program;
  size_t count = program->argument_count;
  PBW_TRY(pbw_container_new(&machine->runtime, PBW_ITEM_ARRAY, count + 2, &machine->arguments));
  for (size_t i = 0; i <= count + PBW_ARGUMENT_ENV; i++) {
    PBW_HELD value = {0};
    if (i < count) PBW_TRY(make_argument(machine, &program->arguments[i], &value));
    if (i == count + PBW_ARGUMENT_ARGS && program->uses_arguments)
      PBW_TRY(gather_arguments(machine, &value));
    if (i == count + PBW_ARGUMENT_ENV && program->environment)
      PBW_TRY(gather_environment(machine, &value));
    PBW_TRY(pbw_container_push(&machine->runtime, &machine->arguments, pbw_item_take(&value)));
  }
  return PBW_OK;
}
