"""Prints docs/api.md from the docstrings of the library's public names. `make docs` runs it."""

import ast
import inspect
import itertools
import re
import sys
import textwrap
import typing

import scorewire
from scorewire import aio, client, readers, runs, synthetic, tables, tokens, views

INTRODUCTION = """\
# API reference

This page is drawn from the docstrings by `make docs`. [The library](library.md) shows how the parts fit together.
The keys of an options class are keyword arguments of the calls that name it.
A class also has the fields of those that it extends."""


def public_objects():
    """The names that the library exports, and then every class that their signatures and fields lead to."""
    found = [scorewire.connect, scorewire.Client, client.Datasets, runs.Runs, tokens.Tokens]
    for module in (scorewire, tables, readers):
        found += [getattr(module, name) for name in module.__all__ if not name.startswith("_")]
    found += [each for name, each in vars(synthetic).items() if inspect.isfunction(each) and name[0] != "_"]
    found = list(dict.fromkeys(found))
    for each in found:  # it grows
        found += [other for other in _mentioned(each) if other not in found]
    return found


def methods(cls):
    """Its public methods and properties, without those of bases that have a section of their own."""
    if is_options(cls) or cls.__module__ == aio.__name__:
        return {}
    owners = [base for base in cls.__mro__ if base.__module__.startswith("scorewire")]
    owners = owners[:1] if issubclass(cls, views.View) else owners
    members = {name: member for owner in owners for name, member in vars(owner).items() if name[0] != "_"}
    return {name: each for name, each in members.items() if inspect.isfunction(each) or isinstance(each, property)}


def is_options(cls):
    return typing.is_typeddict(cls)


def _definition(each):
    return ast.parse(textwrap.dedent(inspect.getsource(each))).body[0]


def _fields(cls):
    """Each declared field's name, type and docstring."""
    for node, following in itertools.pairwise([*_definition(cls).body, None]):
        if isinstance(node, ast.AnnAssign) and not node.target.id.startswith("_"):
            has_text = isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant)
            yield node.target.id, ast.unparse(node.annotation), following.value.value if has_text else ""


def _mentioned(each):
    functions = (
        [getattr(member, "fget", member) for member in methods(each).values()] if inspect.isclass(each) else [each]
    )
    texts = [(function.__module__, _signature(function)) for function in functions]
    if inspect.isclass(each):
        texts += [(each.__module__, annotation) for _, annotation, _ in _fields(each)]
        texts += [(each.__module__, base) for base in _bases(each)]
    for module, text in texts:
        for name in re.findall(r"\w+", text):
            other = getattr(sys.modules[module], name, None)
            if inspect.isclass(other) and (
                is_options(other) or issubclass(other, views.View) or name.endswith("Files")
            ):
                yield other


def _bases(cls):
    names = [ast.unparse(base) for base in _definition(cls).bases]
    return [name for name in names if name not in ("TypedDict", "NamedTuple", "Connected", "_Wrapper")]


def _signature(function):
    node = _definition(inspect.unwrap(function))
    returned = f" -> {ast.unparse(node.returns)}" if node.returns else ""
    return f"({re.sub(r'^self(, )?', '', ast.unparse(node.args))}){returned}"


def _markdown(docstring):
    """A docstring in NumPy's layout, with its parameters as a list and its examples as a block."""
    opening, *rest = re.split(r"^(\w[\w ]*)\n-{3,}\n", docstring or "", flags=re.M)
    parts = [opening.strip()]
    for title, text in zip(rest[::2], rest[1::2], strict=True):
        if title == "Examples":
            parts.append(f"```pycon\n{text.strip()}\n```")
        elif re.search(r"^    \S", text, re.M) and title != "Notes":
            items = (item.partition("\n") for item in re.split(r"\n(?=\S)", text.strip()))
            parts += [
                f"{title}:",
                "\n".join(f"- `{head}` {' '.join(body.split())}".rstrip() for head, _, body in items),
            ]
        else:
            parts.append(f"{title}: {text.strip()}")
    return "\n\n".join(parts)


def _function_section(level, name, function):
    return [
        f"{'#' * level} {name}",
        f"`{name.rpartition('.')[2]}{_signature(function)}`",
        _markdown(inspect.getdoc(function)),
    ]


def _class_section(cls):
    parts = [f"## {cls.__name__}", _markdown(inspect.cleandoc(cls.__doc__ or ""))]
    if (is_options(cls) or issubclass(cls, (views.View, Exception))) and (bases := _bases(cls)):
        parts.append(f"Extends {', '.join(f'`{base}`' for base in bases)}.")
    parts.append(
        "\n".join(f"- `{name}: {kind}` {' '.join(text.split())}".rstrip() for name, kind, text in _fields(cls))
    )
    for name, member in methods(cls).items():
        if isinstance(member, property):
            parts.append(f"- `{name}` {' '.join((member.__doc__ or '').split())}")
        else:
            parts += _function_section(3, f"{cls.__name__}.{name}", member)
    return parts


def page():
    parts = [INTRODUCTION]
    for each in public_objects():
        module = each.__module__.rpartition(".")[2]
        name = f"{module}.{each.__name__}" if module == "synthetic" else each.__name__
        parts += _class_section(each) if inspect.isclass(each) else _function_section(2, name, each)
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    sys.stdout.write(page())
