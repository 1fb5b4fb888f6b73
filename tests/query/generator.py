"""Seeded random expressions. «ours¦theirs» marks where jq must be told a documented difference."""

import re

EACH = "«.[]¦each»"
KEYS = ["a", "b", "c"]
FILTERS = """
    . length type not tojson tostring keys to_entries add reverse sort unique min max first last
    empty values scalars [paths] [..] ascii_downcase explode tonumber floor @json @base64
    (arrays|flatten) (arrays|join("-")) (arrays|@csv) (arrays|@tsv) (arrays|any) (arrays|all)
    split("a") test("[ab]") gsub("a";"xy") ltrimstr("a") has("a") has(1) index("a") error
""".split()  # noqa: SIM905
HIGHER = """
    map(X) select(X) [limit(2;X)] first(X) [last(X)] isempty(X) (arrays|sort_by(X))
    (arrays|group_by(X)) (arrays|unique_by(X)) (arrays|min_by(X)) (arrays|max_by(X))
    (values|map_values(X)) (values|any(X)) contains(X)
""".split()  # noqa: SIM905
OPERATORS = ["+", "+", "-", "==", "!=", "<", ">=", "and", "or", "//", ",", ",", "|", "|", "|"]


def spell(expression, side):
    return re.sub("«(.*?)¦(.*?)»", lambda found: found[side + 1], expression)


def random_json(random, depth=3):
    kind = random.random() if depth else 1
    if kind < 0.35:
        return [random_json(random, depth - 1) for _ in range(random.randrange(4))]
    if kind < 0.7:
        keys = random.sample(KEYS, random.randrange(4))
        return {key: random_json(random, depth - 1) for key in keys}
    return random.choice([None, True, False, 1, 2, 3, 7, 2.5, "", "a", "banana", "12", "é"])


def random_path(random, depth=2):
    """Selects parts of its input."""
    steps = [".a", ".b", ".c?", ".[0]", ".[1]?", ".[-1]?", ".[]?", "(arrays | .[1:])"]
    if not depth or random.random() < 0.4:
        return random.choice(steps)
    a, b = random_path(random, depth - 1), random_path(random, depth - 1)
    return random.choice(
        [f"({a} | {b})", f"({a}, {b})", f"({a} // {b})", f"first({a})", f"({a} | select({b}))"]
    )


def random_expression(random, depth=4, names=(), indexes=True):
    """For any JSON value. `names` are the variables and functions in scope."""

    def part(*more):
        return random_expression(random, depth - 1, (*names, *more), indexes)

    if not depth or random.random() < 0.1:
        atoms = [random.choice(FILTERS), random.choice(["1", "2", '"a"', "null", "[1,2]"]), "."]
        if indexes:
            atoms += [random_path(random, 0), f"({EACH})"]
        return random.choice([*atoms, *names])
    v, f = f"$v{depth}", f"f{depth}"
    # A loop gets one initial value: given more, jq runs its source on null from the second on.
    forms = [
        lambda: f"({part()} {random.choice(OPERATORS)} {part()})",
        lambda: f"({part()} {random.choice(OPERATORS)} {part()})",
        lambda: f"({part()} | {part()})",
        lambda: random.choice(HIGHER).replace("X", part()),
        lambda: f"[{part()}]",
        lambda: f"{{a: {part()}, b: {part()}}}",
        lambda: f'"<\\({part()})>"',
        lambda: f"(if {part()} then {part()} else {part()} end)",
        lambda: f'(try {part()} catch "caught")',
        lambda: f"({part()})?",
        lambda: f"({part()} as {v} | {part(v)})",
        lambda: f"(reduce {part()} as {v} (first({part()}); {part(v)}))",
        lambda: f"(foreach {part()} as {v} (first({part()}); {part(v)}; {part(v)}))",
        lambda: f"(def {f}: {part()}; {part(f)})",
        lambda: f"(def g({f}): {part(f)}; g({part()}))",
    ]
    if indexes:
        assignment = random.choice(["=", "|=", "+=", "//="])
        forms += [
            lambda: f"({random_path(random)} {assignment} {part()})",
            lambda: f"del({random_path(random)})",
            lambda: f"[path({random_path(random)})]",
        ]
    return random.choice(forms)()


WHOLE = """
    . keys length to_entries tojson [paths] [..|type] [..|numbers] [.[]|type] .==. [.,.]|unique
    with_entries(.key|=tostring) map_values(type) walk(.) contains(.) .<. map(tostring) "\\(.)"
""".split()  # noqa: SIM905


def random_typed_query(random, descriptor, message, depth=5):
    """For `message`, a sample of its type, which steers the choice toward fields that are set."""
    if not depth or random.random() < 0.1:
        return f"(values | {random.choice(WHOLE)})"
    if random.random() < 0.2:
        a, b = (random_typed_query(random, descriptor, message, depth - 1) for _ in range(2))
        return random.choice([f"{{a: [{a}], b: [{b}]}}", f"({a}, {b})", f"select(first({a}))"])
    known = [field for field, _ in message.ListFields()]
    field = random.choice(known if known and random.random() < 0.9 else descriptor.fields)
    value = getattr(message, field.name)
    step = f".«{random.choice([field.name, field.json_name])}¦{field.name}»"
    is_map = field.message_type and field.message_type.GetOptions().map_entry
    if is_map:
        step = f"({step}«¦ // {{}}»)"
        field = field.message_type.fields_by_name["value"]
        value = [value[key] for key in sorted(value)]
    elif field.is_repeated:
        step = f"({step}«¦ // []»)"
    elif not field.has_presence and not value:
        return "type"

    if field.message_type and (not (is_map or field.is_repeated) or value):
        sample = random.choice(value) if is_map or field.is_repeated else value
        inner = random_typed_query(random, field.message_type, sample, depth - 1)
    elif field.message_type or field.type in (field.TYPE_BYTES, field.TYPE_ENUM):
        inner = random.choice([".", "type", "tostring", "tojson", '"x" + .'])
    else:
        inner = random_expression(random, 2, indexes=False)

    if not is_map and not field.is_repeated:
        # Another message of this type may leave it at zero, where jq sees null.
        is_set = ". != 0" if field.enum_type else '. != 0 and . != "" and . != false'
        zero = "" if field.has_presence else f" | «select({is_set})¦.»"
        return f"({step}{zero} | values | {inner})"
    forms = ["[] | X", " | map(X)", " | length", " | [limit(2; .[] | X)]", " | keys"]
    if not is_map:
        forms += ["[0] | values | X", "[-1] | values | X", "[1:3] | map(X)", " | sort_by(X)"]
        forms += [" | group_by(X) | map(length)", " | reverse", " | unique", " | max_by(X)"]
    return f"({step}{random.choice(forms).replace('X', inner)})"
