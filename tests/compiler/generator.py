"""Seeded .proto files that are meant to be valid, and mutations of them."""

import random
import re

INTEGERS = [
    kind + bits for kind in ("int", "uint", "sint", "fixed", "sfixed") for bits in ("32", "64")
]
SCALARS = [*INTEGERS, "bool", "string", "bytes", "float", "double"]
KINDS = ["File", "Message", "Field", "Oneof", "Enum", "EnumValue", "Service", "Method"]
KINDS += ["ExtensionRange"]

# Imported by every generated file: a custom option of each type, for each kind of element.
OPTIONS = (
    """edition = "2023";
package opt;
import "google/protobuf/descriptor.proto";
import "google/protobuf/any.proto";
enum Open { ZERO = 0; ONE = 1; MINUS = -1; }
enum Shut { option features.enum_type = CLOSED; TWO = 2; THREE = 3; }
message Set { option message_set_wire_format = true; extensions 4 to max; }
message Item { extend Set { Item item = 5; } int32 x = 1; }
message Need { int32 x = 1 [features.field_presence = LEGACY_REQUIRED]; }
message All {
  message Part { int32 x = 1; int32 draft = 2 [retention = RETENTION_SOURCE]; }
  Part part = 20 [features.message_encoding = DELIMITED];
  All all = 21;
  repeated All alls = 22;
  repeated sint32 packed = 23;
  repeated float loose = 24 [features.repeated_field_encoding = EXPANDED];
  int32 implicit = 25 [features.field_presence = IMPLICIT];
  oneof choice { int32 left = 26; All right = 27; }
  map<string, int32> table = 28;
  google.protobuf.Any any = 29;
  Open open = 30;
  Shut shut = 31;
  int32 draft = 32 [retention = RETENTION_SOURCE];
  Set set = 33;
  Need need = 34;
  reserved gone;
  extensions 100 to 200;
"""
    + "".join(f"  {t} f_{t} = {i + 1};\n" for i, t in enumerate(SCALARS))
    + "}\nextend All { string more = 100; }\n"
    + "".join(
        f"extend google.protobuf.{kind}Options {{\n"
        + "".join(f"  {t} {kind.lower()}_{t} = {5000 - i};\n" for i, t in enumerate(SCALARS))
        + f"  All {kind.lower()}_all = 5001;\n"
        + f"  repeated int32 {kind.lower()}_list = 5002;\n"
        + f"  int32 {kind.lower()}_draft = 5003 [retention = RETENTION_SOURCE];\n"
        + f"  Shut {kind.lower()}_shut = 5004 [targets = TARGET_TYPE_FILE];\n}}\n"
        for kind in KINDS
    )
)

STANDARD = {
    "File": ['java_package = "a.b"', "optimize_for = CODE_SIZE", "cc_enable_arenas = false"],
    "Message": ["deprecated = true", "deprecated_legacy_json_field_conflicts = true"],
    "Field": ["deprecated = false", "debug_redact = true", "targets = TARGET_TYPE_FILE"],
    "Enum": ["deprecated = true"],
    "EnumValue": ["deprecated = true"],
    "Service": ["deprecated = true"],
    "Method": ["idempotency_level = IDEMPOTENT"],
    "ExtensionRange": ["verification = UNVERIFIED"],
}
FEATURES = {
    "File": [
        "features.utf8_validation = NONE",
        "features = { message_encoding: DELIMITED }",
        "features.repeated_field_encoding = EXPANDED",
        "features.(pb.cpp).string_type = VIEW",
        "features.(pb.cpp).legacy_closed_enum = true",
    ],
    "Message": ["features.json_format = LEGACY_BEST_EFFORT"],
    "Enum": ["features.enum_type = CLOSED"],
}
GAPS = ["\n", "\n\n", "\t", "\r\n", " // a\n", "\n// b\n// é\n", "\n\n// c\n\n", " /* d */ "]
GAPS += ["/* e\n   * f\n g */", "\n/** h **/\n", "/**/", "//\n", "/* i */ /* j */", "/*\n*/"]

TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|\'[^\']*\'|\.?\d[\w.]*(?:(?<=e)[-+]\d+)?|\w+|\S')
VOCABULARY = SCALARS + TOKEN.findall(
    """message enum service extend extensions reserved oneof option optional repeated required
    group map stream rpc returns to max import public weak package export local default json_name
    packed lazy jstype JS_STRING ctype CORD allow_alias features field_presence IMPLICIT true false
    inf nan True t infinity ; , . = : - { } [ ] ( ) < > / # 0 1 2 19000 536870911 536870912
    2147483647 2147483648 0x7f 017 1.5 1e40 18446744073709551616 "" "a" "[a]" '\\0' "\\q" opt All
    Open Shut gone A_1 a__b _a"""
)


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.syntax = self.pick("proto2", "proto3", "2023", "2024")
        self.is_edition = self.syntax.isdigit()
        self.serial = 0
        self.types = ["opt.All", ".opt.Open"]
        self.messages = ["opt.All"]
        self.extendable = []

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def several(self, make, most):
        return " ".join(make() for _ in range(self.random.randint(0, most)))

    def name(self, *stems):
        self.serial += 1
        return f"{self.pick(*stems)}{self.serial}"

    def value(self, kind, in_braces=False):
        if kind == "bool":
            return self.pick("true", "false", *(["t", "False", "1"] if in_braces else []))
        if kind in ("string", "bytes"):
            rest = ['"\\xff\\0\\377"'] if kind == "bytes" else []
            return self.pick('""', "'a\t' \"b\"", r'"\n\"\u00e9\ud83d\ude00\x41\101?"', *rest)
        if kind in ("float", "double"):
            digits = repr(self.random.random() * 10 ** self.random.randint(-46, 39))
            number = self.pick("0", "1.", ".5", "1e400", "inf", "nan", "16777217", digits, digits)
            return self.pick("", "-") + self.pick(number, number, "9" * 25, "3.4028235e38")
        is_signed = kind[0] in "is"
        top = 2 ** (int(kind[-2:]) - is_signed)
        negative = [f"-{top}", "-1", "-0"] if is_signed else []
        return self.pick("0", "7", "017", "0xFf", str(top - 1), *negative)

    def aggregate(self, depth=0):
        kind = self.pick(*SCALARS)
        fields = [
            f"f_{kind}: {self.value(kind, True)}",
            self.pick("Part { x: 1 draft: 2 }", "part: <>"),
            self.pick("packed: [1, -2] packed: 3", "packed: []", "loose: [1, 2.5]"),
            self.pick("implicit: 0", "implicit: 0 implicit: 4"),
            'table { key: "z" value: 1 } table: [{ key: "a" }, {}, { key: "z" }]',
            self.pick("open: ONE", "open: -7", "shut: 3", "draft: 1", "gone: [1, { a: -inf }]"),
            self.pick('[opt.more]: "m"', "need { x: 0 }", "set { [opt.Item] { x: 1 } }"),
        ]
        if depth < 2:
            inner = self.aggregate(depth + 1)
            fields.append(self.pick("all", "alls", "right:") + inner)
            fields.append(f"any {{ [type.googleapis.com/opt.All] {inner} }}")
        chosen = self.random.sample(fields, self.random.randint(0, 4))
        return "{ " + "".join(each + self.pick(" ", ", ", "; ") for each in chosen) + "}"

    def options(self, kind):
        if self.chance(0.65):
            return []
        prefix = f"({self.pick('', '.')}opt.{kind.lower()}_"
        scalar = self.pick(*SCALARS)
        paths = ["part.x", "part.draft", "all.left", "all.right.draft", "implicit", "packed"]
        paths += ["draft", "set.(opt.Item.item).x", "left", "need.x"]
        choices = [
            [f"{prefix}{scalar}) = {self.value(scalar)}"],
            [f"{prefix}list) = 1", f"{prefix}list) = 2"],
            [f"{prefix}draft) = 1"],
            self.pick(
                [f"{prefix}all) = {self.aggregate()}"],
                [f"{prefix}all).{p} = {self.pick(0, 5)}" for p in self.random.sample(paths, 3)],
            ),
            *([each] for each in STANDARD.get(kind, [])),
        ]
        if self.is_edition and kind in FEATURES:
            choices.append([self.pick(*FEATURES[kind])])
        return sum(self.random.sample(choices, self.random.randint(1, 3)), [])

    def statements(self, kind):
        return " ".join(f"option {each};" for each in self.options(kind))

    def brackets(self, kind, more=()):
        options = self.options(kind) + list(more)
        self.random.shuffle(options)
        return f"[{', '.join(options)}]" if options else ""

    def field(self, place="message", number=None):
        name = self.name("a", "foo_bar", "x_y_z")
        number = number or self.serial
        kind = self.pick(self.pick(*SCALARS), self.pick(*self.types))
        labels = {"proto2": ["optional"], "proto3": ["", "optional"]}.get(self.syntax, [""])
        required = ["required"] if (self.syntax, place) == ("proto2", "message") else []
        label = "" if place == "oneof" else self.pick(*labels, "repeated", *required)
        more = []
        if place != "extend" and self.chance(0.1):
            more.append(f'json_name = "{self.name("j", "j k")}"')
        if self.syntax == "proto2" and self.chance(0.1):
            return f"{label} group {self.name('Gr')} = {number} {self.body(3)}"
        if place == "message" and self.chance(0.15):
            label, kind = "", f"map<{self.pick(*INTEGERS, 'string', 'bool')}, {kind}>"
            if self.is_edition and "string" in kind and self.chance(0.5):
                more.append("features.utf8_validation = NONE")
        elif kind in SCALARS and label != "repeated" and self.syntax != "proto3":
            more += [f"default = {self.value(kind)}"] * self.chance(0.5)
            if self.is_edition and place == "message" and self.chance(0.2):
                more.append("features.field_presence = LEGACY_REQUIRED")
        elif kind in INTEGERS and label == "repeated" and not self.is_edition:
            more.append(f"packed = {self.value('bool')}")
        return f"{label} {kind} {name} = {number} {self.brackets('Field', more)};"

    def reserved(self, *ranges):
        name = self.name("r")
        names = name if self.is_edition else f'"{name}"'
        return f"reserved {self.pick(names, *ranges)};"

    def visibility(self):
        return self.pick("", "export", "local") if self.syntax == "2024" else ""

    def enum(self):
        name = self.name("En")
        numbers = [0, *self.random.sample([1, -1, 0x10, 99, -(2**31)], 2)]
        alias = ""
        if self.chance(0.2):
            numbers.append(0)
            alias = "option allow_alias = true;"
        values = [f"{self.name('V', 'V_W')} = {n} {self.brackets('EnumValue')};" for n in numbers]
        reserved = self.reserved("-5, -9 to -7", "100 to max") * self.chance(0.4)
        self.types.append(name)
        body = f"{self.statements('Enum')} {' '.join(values)} {alias} {reserved}"
        return f"{self.visibility()} enum {name} {{ {body} }}"

    def oneof(self):
        fields = f"{self.field('oneof')} {self.several(lambda: self.field('oneof'), 2)}"
        return f"oneof {self.name('o')} {{ {self.statements('Oneof')} {fields} }}"

    def extend(self):
        self.serial += 1
        extendee = self.pick("google.protobuf.FileOptions", *self.extendable)
        return f"extend {extendee} {{ {self.field('extend', 20000 + self.serial)} }}"

    def body(self, depth, more=""):
        known = len(self.types), len(self.messages), len(self.extendable)
        members = [self.field, self.field, self.field, lambda: ";"]
        if depth < 3:
            members += [self.enum, self.oneof, self.extend, lambda: self.message(depth + 1)]
        text = self.several(lambda: self.pick(*members)(), 5)
        reserved = self.reserved("9000, 9002 to 9005") * self.chance(0.2)
        del self.types[known[0] :], self.messages[known[1] :], self.extendable[known[2] :]
        return f"{{ {self.statements('Message')} {text} {reserved} {more} }}"

    def message(self, depth=1):
        name = self.name("Msg")
        self.types.append(name)
        self.messages.append(name)
        ranges = ""
        if self.syntax != "proto3" and self.chance(0.3):
            self.extendable.append(name)
            ranges = f"extensions 8000, 20000 to max {self.brackets('ExtensionRange')};"
            ranges += (
                'extensions 7000 [declaration = { number: 7000 full_name: ".a" type: "bool" }];'
            )
        return f"{self.visibility()} message {name} {self.body(depth, ranges)}"

    def method(self):
        request, response = (self.pick("", "stream ") + self.pick(*self.messages) for _ in "12")
        end = self.pick(";", f"{{ {self.statements('Method')} ; }}")
        return f"rpc {self.name('Do')} ({request}) returns ({response}) {end}"

    def service(self):
        body = self.statements("Service") + self.several(self.method, 2)
        return f"service {self.name('Svc')} {{ {body} }}"

    def tokens(self):
        makers = [self.message, self.message, self.enum, self.service, self.extend]
        kind = self.pick("", "public", "weak" if self.syntax != "2024" else "")
        return TOKEN.findall(
            f'{"edition" if self.is_edition else "syntax"} = "{self.syntax}";'
            + self.pick("", "package a.b;", "package opt.inner;")
            + f'import {kind} "options.proto"; import "google/protobuf/descriptor.proto";'
            + f'import {"option" * (self.syntax == "2024")} "google/protobuf/cpp_features.proto";'
            + self.statements("File")
            + " ".join(self.pick(*makers)() for _ in range(self.random.randint(1, 4)))
        )

    def layout(self, tokens):
        """Joins tokens with spaces and comments, most of them where declarations end."""
        text = self.several(lambda: self.pick(*GAPS), 2)
        for token in tokens:
            is_odd = self.chance(0.5 if token in ";{}" else 0.03)
            text += token + (" " + self.several(lambda: self.pick(*GAPS), 3) if is_odd else " ")
        return text

    def mutate(self, tokens):
        tokens = list(tokens)
        at = self.random.randrange(len(tokens))
        # Swapping like for like gets past the parser, to the rules behind it.
        shape = lambda token: (token[0].isalpha(), token[0].isupper(), token[0].isdigit())  # noqa: E731
        alike = [each for each in tokens + VOCABULARY if shape(each) == shape(tokens[at])]
        other = self.pick(*VOCABULARY)
        tokens[at : at + 1] = self.pick(
            [], [other], [other, tokens[at]], *([self.pick(*alike)] for _ in range(6))
        )
        return tokens
