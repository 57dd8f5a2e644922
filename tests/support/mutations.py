"""Small random changes to model files. Each function takes a `random.Random` first."""

import re

import onnx

NUMBERS = [0, 1, -1, 2, -2, 3, 7, 64, 65, -5, 10**6, 2**31, 2**63 - 1, -(2**63)]
_TOKEN = re.compile(r'"[^"\n]*"|[%@#^]?[A-Za-z_][\w.]*|%\d+|-?\d+|\s+|.', re.DOTALL)


def mutate_bytes(rng, contents):
    start = rng.randrange(len(contents))
    removed, added = rng.choice([(1, 1), (1, 1), (1, 1), (4, 4), (2, 0), (0, 1), (10**9, 0)])
    return contents[:start] + rng.randbytes(added) + contents[start + removed :]


def mutate_text(rng, text):
    """Mostly keeps the syntax, so that the change reaches the verifiers."""
    tokens = _TOKEN.findall(text)
    at = rng.choice([i for i, token in enumerate(tokens) if token[-1].isalnum()])
    old, kind = tokens[at], rng.random()
    if kind < 0.1:
        del tokens[at : at + rng.choice([1, 2, 3, 5])]
    elif kind < 0.2:
        lines = text.split("\n")
        lines[rng.randrange(len(lines))] = rng.choice(["", *lines])
        return "\n".join(lines)
    else:
        similar = [token for token in tokens if token[0] == old[0] or (token + old).isalpha()]
        new = str(rng.choice(NUMBERS)) if old.lstrip("-").isdigit() else rng.choice(similar)
        everywhere = kind > 0.7
        tokens = [new if i == at or (everywhere and t == old) else t for i, t in enumerate(tokens)]
    return "".join(tokens)


def mutate_proto(rng, model):
    """Changes one field anywhere in a copy of the model, and keeps the encoding valid."""
    model = onnx.ModelProto.FromString(model.SerializeToString())
    places = list(_fields(model))
    strings = [value for _, _, value in places if isinstance(value, str)]
    message, field, value = rng.choice(places)
    if rng.random() < 0.15:
        message.ClearField(field.name)
    elif isinstance(value, bytes):
        setattr(message, field.name, mutate_bytes(rng, value or b"0"))
    elif isinstance(value, str | int | float):
        _assign(lambda new: setattr(message, field.name, new), rng, value, strings)
    elif hasattr(value, "append"):
        at = rng.randrange(len(value))
        if field.message_type is None and rng.random() < 0.6:
            _assign(lambda new: value.__setitem__(at, new), rng, value[at], strings)
        elif rng.random() < 0.5:
            value.append(value[at])
        else:
            del value[at]
    return model


def _assign(assign, rng, old, strings):
    if isinstance(old, float):
        return assign(rng.choice([0.0, -1.0, 1e30, float("nan"), float("inf")]))
    if isinstance(old, str | bytes):
        new = rng.choice(["", *strings])
        return assign(new if isinstance(old, str) else new.encode())
    try:
        return assign(rng.choice([*NUMBERS, *range(26)]))
    except ValueError:  # The field is narrower, or is an enumeration.
        return assign(1)


def _fields(message):
    for field, value in message.ListFields():
        yield message, field, value
        if field.message_type is not None:
            for inner in value if hasattr(value, "append") else [value]:
                yield from _fields(inner)
