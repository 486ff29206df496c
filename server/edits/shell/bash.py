"""Walks a bash script in the order in which it would run."""

import re
from collections.abc import Sequence

import tree_sitter_bash
from tree_sitter import Language, Node

from server.edits.shell import bash_words, commands, heredocs, programs
from server.edits.shell.scope import Scope, Walk, Word
from server.edits.shell.source import Source

_LANGUAGE = Language(tree_sitter_bash.language())
_SUBSHELLS = {"subshell", "command_substitution", "process_substitution"}
_SEQUENCES = {"list", "pipeline", "negated_command"}
_WRITING = {">", ">>", ">|", "&>", "&>>", ">&"}
_DESCRIPTOR = re.compile(r"\d*-?")


def walk(text: str, scope: Scope) -> Walk:
    """Follow a bash script's commands."""
    source = Source(text, _LANGUAGE, scope.effects)
    return _Walker(source, heredocs.hide(source)).visit(source.parse(), scope)


class _Walker:
    """Visits the nodes of one script. `bodies` has its heredocs' texts by their places."""

    def __init__(self, source: Source, bodies: dict[int, str]) -> None:
        self._source = source
        self._bodies = bodies

    def visit(self, node: Node, scope: Scope, redirects: Sequence[Node] = ()) -> Walk:
        """Follow a node with the redirections after it, which the grammar hangs on a whole list."""
        if node.type == "redirected_statement":
            own = [child for child in node.children if child.type.endswith("_redirect")]
            if body := node.child_by_field_name("body"):
                yield self.visit(body, scope, [*own, *redirects])
            else:
                yield self._command(node, scope, redirects)
        elif node.type == "command":
            yield self._command(node, scope, redirects)
        elif node.type in _SEQUENCES:
            yield self._children(node, scope, redirects)
        else:
            for redirect in redirects:
                yield self._redirect(redirect, scope)
            if node.type == "for_statement":
                yield self._loop(node, scope)
            elif node.type != "function_definition":
                yield self._children(node, scope.subshell() if node.type in _SUBSHELLS else scope)
                self._assign(node, scope)

    def _children(self, node: Node, scope: Scope, redirects: Sequence[Node] = ()) -> Walk:
        children = node.children
        for child, following in zip(children, [*children[1:], None], strict=False):
            if child.child_count:
                is_job = following and following.type == "&" and node.type != "binary_expression"
                scope.effects.detaches |= bool(is_job)
                own = scope.subshell() if is_job or node.type == "pipeline" else scope
                yield self.visit(child, own, () if following else redirects)

    def _assign(self, node: Node, scope: Scope) -> None:
        if node.type == "variable_assignment":
            name, _, text = self._source.text(node).partition("=")
            known = bash_words.value(text, scope) if name.isidentifier() else None
            scope.variables[name.rstrip("+").partition("[")[0]] = known
        elif node.type == "unset_command":
            scope.variables.update(dict.fromkeys(self._source.text(node).split()[1:]))

    def _loop(self, node: Node, scope: Scope) -> Walk:
        variable = node.child_by_field_name("variable")
        body = node.child_by_field_name("body")
        if variable and body:
            for word in self._words(node.children_by_field_name("value"), scope) or [None]:
                scope.variables[self._source.text(variable)] = word
                yield self.visit(body, scope)

    def _command(self, node: Node, scope: Scope, following: Sequence[Node]) -> Walk:
        redirects = [*(c for c in node.children if c.type.endswith("_redirect")), *following]
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        for redirect in redirects:
            # In `rm a 2>log b`, the grammar takes b for a second destination.
            parts += [part for word in self._destinations(redirect)[1:] for part in word]
        for part in (*(c for c in node.children if c.type == "variable_assignment"), *parts):
            # Substitutions run first. An assignment before a command lasts only for that command.
            if part.child_count:
                yield self._children(part, scope.subshell())
        words = self._words(parts, scope)
        for redirect in redirects:
            yield self._redirect(redirect, scope)
        inputs = filter(None, (self._input(redirect, scope) for redirect in redirects))
        yield commands.run(words, scope, next(inputs, None))

    def _redirect(self, node: Node, scope: Scope) -> Walk:
        operator = next((child.type for child in node.children if not child.is_named), None)
        for word in self._destinations(node)[:1]:
            for part in word:
                yield self.visit(part, scope)
            targets = self._words(word, scope) if operator in _WRITING else []
            # With several, bash refuses the command.
            if len(targets) == 1 and not (
                operator == ">&" and _DESCRIPTOR.fullmatch(targets[0] or "")
            ):
                programs.write(scope, targets)

    def _input(self, redirect: Node, scope: Scope) -> Word:
        if redirect.type == "herestring_redirect":
            return bash_words.value(self._source.text(redirect.children[-1]), scope)
        return self._bodies.get(redirect.start_byte)

    def _destinations(self, redirect: Node) -> list[list[Node]]:
        return self._joined(redirect.children_by_field_name("destination"))

    def _joined(self, parts: Sequence[Node]) -> list[list[Node]]:
        """Group the parts into words. The grammar splits a word that goes on in the next line."""
        words: list[list[Node]] = []
        for part in parts:
            if words and self._source.between(words[-1][-1].end_byte, part.start_byte) in (
                "",
                "\\\n",
            ):
                words[-1].append(part)
            else:
                words.append([part])
        return words

    def _words(self, parts: Sequence[Node], scope: Scope) -> list[Word]:
        texts = (self._source.between(w[0].start_byte, w[-1].end_byte) for w in self._joined(parts))
        return [word for text in texts for word in bash_words.expand(text, scope)]
