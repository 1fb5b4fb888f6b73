// Compares services. A call names its service and method, so a new name is a new method.
#include "engine/compat/compat.h"

static pbw_compat_subject subject_of(const upb_MethodDef* method) {
  return (pbw_compat_subject){"method", upb_MethodDef_FullName(method), NULL, NULL};
}

// One direction of a method.
typedef struct direction {
  const pbw_type* type;
  bool streams;
} direction;

static direction flow_of(const pbw_schema* schema, const upb_MethodDef* method, bool is_response) {
  return is_response ? (direction){pbw_schema_type_of(schema, upb_MethodDef_OutputType(method)),
                                   upb_MethodDef_ServerStreaming(method)}
                     : (direction){pbw_schema_type_of(schema, upb_MethodDef_InputType(method)),
                                   upb_MethodDef_ClientStreaming(method)};
}

static void compare_methods(pbw_compat* self, const upb_MethodDef* before,
                            const upb_MethodDef* after) {
  for (int is_response = 0; is_response < 2; is_response++) {
    const char* part = is_response ? "response" : "request";
    direction was = flow_of(self->old_schema, before, is_response);
    direction is = flow_of(self->new_schema, after, is_response);
    if (!pbw_bytes_equal(was.type->full_name, is.type->full_name)) {
      unsigned breaks = pbw_compat_replace(self, was.type, is.type, false);
      if (was.type->well_known != is.type->well_known) breaks |= PBW_BREAKS_JSON;
      pbw_compat_report(self, subject_of(before), "retyped", breaks, "the %s from %s to %s", part,
                        was.type->full_name.data, is.type->full_name.data);
    }
    if (was.streams != is.streams) {
      pbw_compat_report(self, subject_of(before), "changed", PBW_BREAKS_ALL,
                        "the %s is %s a stream", part, is.streams ? "now" : "no longer");
    }
  }
}

static void compare_services(pbw_compat* self, const upb_ServiceDef* before,
                             const upb_ServiceDef* after) {
  for (int i = 0; i < upb_ServiceDef_MethodCount(before); i++) {
    const upb_MethodDef* method = upb_ServiceDef_Method(before, i);
    const upb_MethodDef* other = upb_ServiceDef_FindMethodByName(after, upb_MethodDef_Name(method));
    if (other) {
      compare_methods(self, method, other);
    } else {
      pbw_compat_report(self, subject_of(method), "removed", PBW_BREAKS_ALL, "%s", "");
    }
  }
  for (int i = 0; i < upb_ServiceDef_MethodCount(after); i++) {
    const upb_MethodDef* method = upb_ServiceDef_Method(after, i);
    if (upb_ServiceDef_FindMethodByName(before, upb_MethodDef_Name(method))) continue;
    pbw_compat_report(self, subject_of(method), "added", 0, "%s", "");
  }
}

void pbw_compat_services(pbw_compat* self) {
  for (int is_new = 0; is_new < 2; is_new++) {
    const pbw_schema* schema = is_new ? self->new_schema : self->old_schema;
    const upb_DefPool* others = (is_new ? self->old_schema : self->new_schema)->pool;
    for (size_t i = 0; i < schema->files.count; i++) {
      for (int j = 0; j < upb_FileDef_ServiceCount(schema->files.items[i]); j++) {
        const upb_ServiceDef* service = upb_FileDef_Service(schema->files.items[i], j);
        pbw_compat_subject subject = {"service", upb_ServiceDef_FullName(service), NULL, NULL};
        const upb_ServiceDef* other = upb_DefPool_FindServiceByName(others, subject.scope);
        if (!other) {
          pbw_compat_report(self, subject, is_new ? "added" : "removed",
                            is_new ? 0 : PBW_BREAKS_ALL, "%s", "");
        } else if (!is_new) {
          compare_services(self, service, other);
        }
      }
    }
  }
}
