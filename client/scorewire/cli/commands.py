"""Commands that are imported when they are named, and that take no option twice by mistake."""

import importlib
from collections import Counter

import click

from scorewire.cli import options


class LazyGroup(click.Group):
    """`paths` gives each command as "module:name", so that one command does not wait for the others' imports."""

    paths: dict[str, str]

    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.paths)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name not in self.paths:
            return None
        module, _, attribute = self.paths[name].partition(":")
        command: click.Command = getattr(importlib.import_module(module), attribute)
        return command

    def resolve_command(
        self, context: click.Context, arguments: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(context, arguments)
        leaf, own = command, rest
        while isinstance(leaf, click.Group) and own:
            leaf, own = leaf.get_command(context, own[0]), own[1:]
        if leaf is not None:
            options.FLAGS.update(flag for parameter in leaf.params for flag in parameter.opts)
            _refuse_repeats(leaf, own, context)
        return name, command, rest


def _refuse_repeats(command: click.Command, arguments: list[str], context: click.Context) -> None:
    """click would let the last value win without a word."""
    *_, order = command.make_parser(click.Context(command, context)).parse_args(list(arguments))
    for parameter, count in Counter(order).items():
        if count > 1 and isinstance(parameter, click.Option) and not (parameter.multiple or parameter.is_flag):
            raise click.UsageError(f"{parameter.opts[0]} is given {count} times, and takes one value")
