"""Random messages of config.proto, written down in the many ways that people have."""

import json
import re
from random import Random
from typing import Any

URL = "type.googleapis.com/c.Node"
NUMBER, WORD = 7777, "marked"  # Each may stand anywhere, and nothing else is spelt like them.
STRINGS = ["a", "b", "two words", "é 树", 'q"uo#te', "it's {", "no", "007", "x\ny\n", "]>", WORD]
ENUMS = ("mode", "modes")


def random_node(random: Random, depth: int = 2) -> dict[str, Any]:
    """As ProtoJSON has it, with the schema's names."""

    def some(make: Any) -> list[Any]:
        return [make() for _ in range(random.choice([0, 1, 2, 3, 4]))]

    def number() -> int:
        return random.choice([0, 1, 2, 3, -5, 40, NUMBER])

    def string() -> str:
        return random.choice(STRINGS)

    def node() -> dict[str, Any]:
        return random_node(random, depth - 1)

    makers = {
        "n": number,
        "name": string,
        "ratio": lambda: random.choice([0.5, -1.25, 3.0]),
        "is_on": lambda: random.random() < 0.7,
        "mode": lambda: random.choice(["OFF", "SLOW", "FAST"]),
        "dims": lambda: some(number),
        "tags": lambda: some(string),
        "by_number": lambda: {str(key): string() for key in some(lambda: random.randrange(4))},
        "left": number,
    }
    if depth:
        makers |= {
            "child": node,
            "items": lambda: some(node),
            "by_name": lambda: {key: node() for key in some(lambda: random.choice("abc"))},
            "any": lambda: {"@type": URL} | node(),
        }
    count = random.randrange(len(makers) + 1 if depth == 2 else 5)
    return {name: makers[name]() for name in random.sample(list(makers), count)}


class Scribe:
    """Every comment is `# cN`, with a number of its own."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.comment_count = 0
        self.unit = " " * random.choice([2, 2, 4])

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def comment(self) -> str:
        self.comment_count += 1
        return f"# c{self.comment_count}" + self.random.choice(["", "", " it's \"{", " ]"])

    def lines_above(self, margin: str) -> str:
        above = "\n" * self.chance(0.1)
        while self.chance(0.2):
            above += margin + self.comment() + "\n" * (1 + self.chance(0.15))
        return above

    def line_end(self) -> str:
        return "  " + self.comment() + "\n" if self.chance(0.25) else "\n"

    def bracket(self, marks: str, parts: list[Any], margin: str, comma: str, **rules: bool) -> str:
        """Each part is a function of its margin. They go on one line, on one each, or both."""
        breaks = 0 if rules.get("inline") else self.random.choice([0, 1, 1, 0.5])
        pad = " " * self.chance(0.5)
        inner = margin + self.unit
        has_comments = rules.get("comments", True)

        def gap(to: str, space: str) -> str:
            if not self.chance(breaks):
                return space
            return (self.line_end() + self.lines_above(to) if has_comments else "\n") + to

        text = marks[0]
        for index, part in enumerate(parts):
            text += gap(inner, " " if index and (not comma or self.chance(0.9)) else pad)
            text += part(inner)
            if index + 1 < len(parts) or (rules.get("trailing") and self.chance(0.2)):
                text += comma
        return text + gap(margin, pad) + marks[1]


class TextScribe(Scribe):
    def scalar(self, name: str, value: Any) -> str:
        if name in ENUMS or not isinstance(value, str):
            is_hex = type(value) is int and 0 <= value < NUMBER and self.chance(0.2)
            return hex(value) if is_hex else str(value).lower() if name not in ENUMS else value
        quoted = json.dumps(value, ensure_ascii=False)
        if value != WORD and self.chance(0.1):
            return quoted + ' ""'
        return f"'{quoted[1:-1]}'" if "'" not in value and self.chance(0.3) else quoted

    def value(self, name: str, value: Any, margin: str) -> str:
        if not isinstance(value, dict):
            return self.scalar(name, value)
        marks = "<>" if self.chance(0.15) else "{}"
        # Python's reader takes none after an expanded Any.
        comma = "" if "@type" in value else self.random.choice(["", "", ",", ";"])
        return self.bracket(marks, self.fields(value), margin, comma, trailing=True)

    def labelled(self, name: str, value: Any) -> Any:
        def write(margin: str) -> str:
            is_list = isinstance(value, list)
            is_block = isinstance(value[0] if is_list and value else value, dict)
            label = name + self.random.choice([" ", ": "] if is_block else [": ", ": ", ":", " : "])
            if not is_list:
                return label + self.value(name, value, margin)
            parts = [lambda inner, each=each: self.value(name, each, inner) for each in value]
            return label + self.bracket("[]", parts, margin, ",")

        return write

    def fields(self, message: dict[str, Any]) -> list[Any]:
        if "@type" in message:
            content = {name: value for name, value in message.items() if name != "@type"}
            return [self.labelled(f"[{URL}]", content)]
        queues = []
        for name, value in message.items():
            if name.startswith("by_"):
                key_of = int if name == "by_number" else str
                value = [{"key": key_of(key), "value": each} for key, each in value.items()]
            if not isinstance(value, list):
                queues.append([self.labelled(name, value)])
                continue
            queues.append([self.labelled(name, [])] if not value else [])
            while value:
                count = self.random.choice([0, 0, 2, len(value)])
                queues[-1].append(self.labelled(name, value[:count] or value[0]))
                value = value[count or 1 :]
        parts = []
        while queues := [queue for queue in queues if queue]:
            parts.append((self.random.choice(queues) if self.chance(0.2) else queues[0]).pop(0))
        return parts

    def document(self, message: dict[str, Any]) -> str:
        text = "".join(
            self.lines_above("") + part("") + (" " if self.chance(0.1) else self.line_end())
            for part in self.fields(message)
        )
        return text + self.lines_above("") or "\n"


class JsonScribe(Scribe):
    has_comments = False

    def key(self, name: str) -> str:
        camel = re.sub("_(.)", lambda match: match[1].upper(), name)
        return json.dumps(camel if self.chance(0.5) else name)

    def scalar(self, value: Any) -> str:
        return json.dumps(value, ensure_ascii=self.chance(0.3))

    def flow(self, value: Any, margin: str) -> str:
        rules = {"comments": self.has_comments, "trailing": self.has_comments}
        if isinstance(value, list):
            parts = [lambda inner, each=each: self.flow(each, inner) for each in value]
            return self.bracket("[]", parts, margin, ",", **rules)
        if not isinstance(value, dict):
            return self.scalar(value)
        parts = [
            lambda inner, name=name: f"{self.key(name)}: {self.flow(value[name], inner)}"
            for name in value
        ]
        return self.bracket("{}", parts, margin, ",", **rules)

    def document(self, message: dict[str, Any]) -> str:
        return self.flow(message, "") + "\n"


class YamlScribe(JsonScribe):
    has_comments = True

    def key(self, name: str) -> str:
        quoted = super().key(name)
        return quoted if name == "@type" or self.chance(0.1) else quoted[1:-1]

    def scalar(self, value: Any) -> str:
        if isinstance(value, str) and re.fullmatch(r"[\w ]+", value) and self.chance(0.7):
            return value if self.chance(0.7) else f"'{value}'"
        return json.dumps(value, ensure_ascii=False)

    def block(self, value: Any, margin: str) -> str:
        """Whole lines."""
        text = ""
        for each in value:
            text += self.lines_above(margin) + margin
            if isinstance(value, dict):
                text += self.key(each) + ":" + self.after(value[each], margin, is_keyed=True)
            else:
                text += "-" + self.after(each, margin, is_keyed=False)
        return text

    def after(self, value: Any, margin: str, is_keyed: bool) -> str:
        if value == "x\ny\n" and self.chance(0.6):
            return f" |{self.line_end()}{margin}      x\n{margin}      y\n"
        if not isinstance(value, dict | list) or not value or self.chance(0.25):
            return " " + self.flow(value, margin + " ") + self.line_end()
        if not is_keyed and self.chance(0.8):
            lines = self.block(value, margin + "  ")
            return " " + lines.lstrip()
        is_flush = is_keyed and isinstance(value, list) and self.chance(0.5)
        return self.line_end() + self.block(value, margin if is_flush else margin + self.unit)

    def document(self, message: dict[str, Any]) -> str:
        return "---\n" + (self.block(message, "") if message else "{}\n")
