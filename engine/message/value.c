// Between the public pbw_value and the engine's views.
#include "engine/message/value.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "engine/view/accepts.h"

// A cast would make a signalling NaN quiet, and a value that is read and set must keep its bits.
enum { kExtraMantissaBits = 29, kFloatMantissa = (1 << 23) - 1 };

static double widen(float single) {
  double real = single;
  if (!isnan(single)) return real;
  uint64_t bits = pbw_load64(&real) >> 52 << 52;
  bits |= (uint64_t)(pbw_load32(&single) & kFloatMantissa) << kExtraMantissaBits;
  memcpy(&real, &bits, sizeof real);
  return real;
}

static float narrow(double real) {
  float single = (float)real;
  uint32_t mantissa = (uint32_t)(pbw_load64(&real) >> kExtraMantissaBits) & kFloatMantissa;
  if (!isnan(real) || !mantissa) return single;
  uint32_t bits = pbw_load32(&single) >> 23 << 23 | mantissa;
  memcpy(&single, &bits, sizeof single);
  return single;
}

void pbw_value_from_view(const pbw_view* view, pbw_value* value) {
  *value = (pbw_value){.kind = (pbw_kind)view->kind};
  switch (view->kind) {
    case PBW_KIND_BOOL:
    case PBW_KIND_INT:
      value->integer = view->integer;
      break;
    case PBW_KIND_UINT:
      value->unsigned_integer = view->unsigned_integer;
      break;
    case PBW_KIND_FLOAT:
      value->real = widen(view->single);
      break;
    case PBW_KIND_DOUBLE:
      value->real = view->real;
      break;
    case PBW_KIND_ENUM: {
      value->integer = view->integer;
      value->enumeration = view->enumeration;
      const pbw_enum_value* named = pbw_enum_numbered(view->enumeration, (int32_t)view->integer);
      if (named && named->number == view->integer) {
        value->data = named->name;
        value->size = named->name_size;
      }
      break;
    }
    case PBW_KIND_STRING:
    case PBW_KIND_BYTES:
      value->data = view->data ? view->data : "";
      value->size = view->size;
      break;
    case PBW_KIND_LIST:
    case PBW_KIND_MAP:
      value->field = view->field;
      break;
    default:
      break;
  }
}

typedef struct conversion {
  const pbw_field* owner;
  const pbw_field* field;
  const pbw_value* value;
  pbw_error** error;
} conversion;

// The arguments of `%s"%s"` for the field.
#define PLACE(c)                                                                 \
  (c)->owner == (c)->field                                      ? "field "       \
  : (c)->field->number == 1 && (c)->field->parent->is_map_entry ? "a key of "    \
                                                                : "a value of ", \
      pbw_field_full_name((c)->owner)

static const char* declared_name(const pbw_field* field) {
  if (field->message) return pbw_type_full_name(field->message);
  if (field->enumeration) return pbw_enum_full_name(field->enumeration);
  return pbw_field_type_name(field->type);
}

static const char* given_name(const pbw_value* value) {
  static const char* const kNames[] = {
      "null",    "a bool",   "an integer", "an integer", "a float", "a float",
      "an enum", "a string", "bytes",      "null",       "a list",  "a map",
  };
  if (value->kind == PBW_KIND_MESSAGE && value->message) {
    return pbw_type_full_name(pbw_message_type(value->message));
  }
  if (value->kind == PBW_KIND_ENUM && value->enumeration) {
    return pbw_enum_full_name(value->enumeration);
  }
  return (unsigned)value->kind < PBW_COUNT(kNames) ? kNames[value->kind] : "a value of no kind";
}

PBW_COLD static pbw_status fail_type(const conversion* c) {
  return pbw_fail(c->error, PBW_ERROR_TYPE, "%s\"%s\" takes %s, not %s", PLACE(c),
                  declared_name(c->field), given_name(c->value));
}

PBW_COLD static pbw_status fail_range(const conversion* c, const char* number, const char* end) {
  return pbw_fail(c->error, PBW_ERROR_RANGE, "%.*s is out of range for %s\"%s\", which takes %s",
                  (int)(end - number), number, PLACE(c), declared_name(c->field));
}

// The number that the value gives an integer or enum field: its bits, and its sign.
static pbw_status read_integer(const conversion* c, uint64_t* bits, bool* is_negative) {
  const pbw_value* value = c->value;
  const pbw_enum* enumeration = c->field->enumeration;
  if (!enumeration && c->field->hint) enumeration = c->field->hint->enumeration;
  int64_t number = value->integer;
  if (value->kind == PBW_KIND_STRING && enumeration) {
    const pbw_enum_value* named;
    PBW_TRY(pbw_enum_find_value(enumeration, value->data, value->size, &named, c->error));
    number = named->number;
  } else if (value->kind == PBW_KIND_ENUM && enumeration) {
    if (value->enumeration &&
        !pbw_bytes_equal(value->enumeration->full_name, enumeration->full_name)) {
      return fail_type(c);
    }
  } else if (value->kind != PBW_KIND_INT && value->kind != PBW_KIND_UINT &&
             value->kind != PBW_KIND_ENUM) {
    return fail_type(c);
  }
  *bits = value->kind == PBW_KIND_UINT ? value->unsigned_integer : (uint64_t)number;
  *is_negative = value->kind != PBW_KIND_UINT && number < 0;
  return PBW_OK;
}

static pbw_status to_integer(const conversion* c, pbw_view* view) {
  uint64_t bits = 0;
  bool is_negative = false;
  PBW_TRY(read_integer(c, &bits, &is_negative));
  if (!pbw_accepts_integer(c->field, is_negative, is_negative ? 0 - bits : bits)) {
    char text[PBW_NUMBER_MAX];
    return fail_range(
        c, text, is_negative ? pbw_format_int(text, (int64_t)bits) : pbw_format_uint(text, bits));
  }
  view->unsigned_integer = bits;
  view->enumeration = c->field->enumeration;
  if (!pbw_accepts_enum_number(c->field, bits)) {
    return pbw_fail(c->error, PBW_ERROR_RANGE,
                    "%" PRId64 " is not a value of the closed enum \"%s\", which %s\"%s\" takes",
                    view->integer, declared_name(c->field), PLACE(c));
  }
  return PBW_OK;
}

static pbw_status to_real(const conversion* c, pbw_view* view) {
  const pbw_value* value = c->value;
  double real = value->real;
  if (value->kind == PBW_KIND_INT) {
    real = (double)value->integer;
  } else if (value->kind == PBW_KIND_UINT) {
    real = (double)value->unsigned_integer;
  } else if (value->kind != PBW_KIND_FLOAT && value->kind != PBW_KIND_DOUBLE) {
    return fail_type(c);
  }
  if (view->kind == PBW_KIND_DOUBLE) {
    view->real = real;
    return PBW_OK;
  }
  view->single = narrow(real);
  if (pbw_accepts_real(c->field, real)) return PBW_OK;
  char text[PBW_NUMBER_MAX];
  return fail_range(c, text, pbw_format_double(text, real));
}

static bool is_message_of(const pbw_value* value, const pbw_type* type) {
  return value->kind == PBW_KIND_MESSAGE && value->message && type &&
         pbw_bytes_equal(pbw_message_type(value->message)->full_name, type->full_name);
}

static pbw_status to_string(const conversion* c, pbw_view* view) {
  const pbw_value* value = c->value;
  const pbw_hint* hint = c->field->hint;
  if (hint && is_message_of(value, hint->message)) {
    view->kind = PBW_KIND_MESSAGE;
    return PBW_OK;
  }
  bool is_text = value->kind == PBW_KIND_STRING;
  bool takes_text = view->kind == PBW_KIND_STRING || (hint && hint->is_text);
  if (is_text ? !takes_text : value->kind != PBW_KIND_BYTES) return fail_type(c);
  if (is_text ? !pbw_utf8_is_valid(value->data, value->size)
              : !pbw_accepts_string(c->field, value->data, value->size)) {
    return pbw_fail(c->error, PBW_ERROR_TYPE, "%s\"%s\" takes UTF-8, which byte %zu is not",
                    PLACE(c), pbw_utf8_valid_prefix(value->data, value->size));
  }
  view->data = value->size ? value->data : "";
  view->size = value->size;
  return PBW_OK;
}

pbw_status pbw_value_to_view(const pbw_field* owner, const pbw_field* field, const pbw_value* value,
                             pbw_view* view, pbw_error** error) {
  conversion c = {owner, field, value, error};
  *view = (pbw_view){.kind = field->element_kind};
  switch (field->element_kind) {
    case PBW_KIND_BOOL:
      view->integer = value->integer != 0;
      return value->kind == PBW_KIND_BOOL ? PBW_OK : fail_type(&c);
    case PBW_KIND_FLOAT:
    case PBW_KIND_DOUBLE:
      return to_real(&c, view);
    case PBW_KIND_STRING:
    case PBW_KIND_BYTES:
      return to_string(&c, view);
    case PBW_KIND_MESSAGE:
      return is_message_of(value, field->message) ? PBW_OK : fail_type(&c);
    default:
      return to_integer(&c, view);
  }
}

pbw_well_known pbw_type_well_known(const pbw_type* type) {
  switch (type->well_known) {
    case kUpb_WellKnown_Unspecified:
      return PBW_WELL_KNOWN_NONE;
    case kUpb_WellKnown_Any:
      return PBW_WELL_KNOWN_ANY;
    case kUpb_WellKnown_FieldMask:
      return PBW_WELL_KNOWN_FIELD_MASK;
    case kUpb_WellKnown_Duration:
      return PBW_WELL_KNOWN_DURATION;
    case kUpb_WellKnown_Timestamp:
      return PBW_WELL_KNOWN_TIMESTAMP;
    case kUpb_WellKnown_Value:
      return PBW_WELL_KNOWN_VALUE;
    case kUpb_WellKnown_ListValue:
      return PBW_WELL_KNOWN_LIST_VALUE;
    case kUpb_WellKnown_Struct:
      return PBW_WELL_KNOWN_STRUCT;
    default:
      return PBW_WELL_KNOWN_WRAPPER;
  }
}

// Whether a double holds the integer.
static bool is_exact(uint64_t magnitude) {
  return !magnitude || magnitude >> __builtin_ctzll(magnitude) >> DBL_MANT_DIG == 0;
}

pbw_status pbw_find_wrapping_field(const pbw_field* owner, const pbw_field* field,
                                   const pbw_value* value, const pbw_field** inner,
                                   pbw_error** error) {
  enum { kNull, kNumber, kString, kBool };  // The fields of a Value.
  const pbw_type* type = field->message;
  pbw_well_known known = pbw_type_well_known(type);
  *inner = known == PBW_WELL_KNOWN_WRAPPER && value->kind != PBW_KIND_NULL ? type->fields : NULL;
  if (known != PBW_WELL_KNOWN_VALUE) return PBW_OK;
  if (value->kind == PBW_KIND_NULL) *inner = &type->fields[kNull];
  if (value->kind == PBW_KIND_BOOL) *inner = &type->fields[kBool];
  if (value->kind == PBW_KIND_STRING) *inner = &type->fields[kString];
  if (value->kind < PBW_KIND_INT || value->kind > PBW_KIND_DOUBLE) return PBW_OK;
  *inner = &type->fields[kNumber];
  bool is_negative = value->kind == PBW_KIND_INT && value->integer < 0;
  uint64_t bits = value->kind == PBW_KIND_INT ? (uint64_t)value->integer : value->unsigned_integer;
  if (value->kind >= PBW_KIND_FLOAT || is_exact(is_negative ? 0 - bits : bits)) return PBW_OK;
  conversion c = {owner, field, value, error};
  return pbw_fail(error, PBW_ERROR_RANGE,
                  "%s\"%s\" holds its numbers as doubles, which would round %s%" PRIu64
                  "; give a string, or a float",
                  PLACE(&c), is_negative ? "-" : "", is_negative ? 0 - bits : bits);
}

static const struct {
  uint8_t type;  // A pbw_field_type.
  uint8_t size;
} kNumbers[] = {
    [PBW_TYPE_BOOL] = {PBW_TYPE_BOOL, 1},      [PBW_TYPE_ENUM] = {PBW_TYPE_INT32, 4},
    [PBW_TYPE_FLOAT] = {PBW_TYPE_FLOAT, 4},    [PBW_TYPE_DOUBLE] = {PBW_TYPE_DOUBLE, 8},
    [PBW_TYPE_INT32] = {PBW_TYPE_INT32, 4},    [PBW_TYPE_INT64] = {PBW_TYPE_INT64, 8},
    [PBW_TYPE_SINT32] = {PBW_TYPE_INT32, 4},   [PBW_TYPE_SINT64] = {PBW_TYPE_INT64, 8},
    [PBW_TYPE_SFIXED32] = {PBW_TYPE_INT32, 4}, [PBW_TYPE_SFIXED64] = {PBW_TYPE_INT64, 8},
    [PBW_TYPE_UINT32] = {PBW_TYPE_UINT32, 4},  [PBW_TYPE_UINT64] = {PBW_TYPE_UINT64, 8},
    [PBW_TYPE_FIXED32] = {PBW_TYPE_UINT32, 4}, [PBW_TYPE_FIXED64] = {PBW_TYPE_UINT64, 8},
};

pbw_field_type pbw_field_number_type(const pbw_field* field) { return kNumbers[field->type].type; }

size_t pbw_field_number_size(const pbw_field* field) { return kNumbers[field->type].size; }
