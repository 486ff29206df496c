"""Walks a PowerShell script in the order in which it would run."""

import re

import tree_sitter_powershell
from tree_sitter import Language, Node

from server.edits.shell import cmdlets, powershell_words
from server.edits.shell.scope import Scope, Walk
from server.edits.shell.source import Source

_LANGUAGE = Language(tree_sitter_powershell.language())
# The grammar can give up on an argument that starts like $a/b, --a or ./a.
_MISREAD = re.compile(rb"\$(?=[\w:]+[\\/])|(?<=\s)--|(?<=[\s,])\.(?=[.\\/])")
# It can also give up on a list of bare words.
_LIST_COMMA = re.compile(rb",(?=\s*[A-Za-z_.\\/~*])")
_NESTED = {"parenthesized_expression", "script_block_expression", "sub_expression"}


def walk(text: str, scope: Scope) -> Walk:
    """Follow a PowerShell script's commands."""
    source = Source(text, _LANGUAGE, scope.effects)
    masked = _MISREAD.sub(lambda found: b"x" * len(found[0]), source.masked)
    source.masked = bytearray(_LIST_COMMA.sub(b" ", masked))
    return _visit(source.parse(), source, scope)


def _visit(node: Node, source: Source, scope: Scope) -> Walk:
    if node.type == "function_statement":
        return
    for child in node.children:
        if child.child_count:
            yield _visit(child, source, scope)
    if node.type == "assignment_expression":
        powershell_words.assign(source.text(node), scope)
    elif node.type == "redirections":
        cmdlets.redirect(powershell_words.read(source.text(node), scope), scope)
    elif node.type == "command":
        line = powershell_words.read(_flat_text(node, source), scope)
        cmdlets.redirect(line, scope)
        yield cmdlets.run(line, scope)


def _flat_text(command: Node, source: Source) -> str:
    """A command's text with its nested parts as unknown words. The grammar cuts words oddly."""
    text = ""
    position = command.start_byte
    for elements in command.children_by_field_name("command_elements"):
        for element in elements.children:
            inner = element
            while inner.child_count == 1:
                inner = inner.children[0]
            if inner.type in _NESTED:
                text += source.between(position, inner.start_byte) + powershell_words.UNKNOWN
                position = inner.end_byte
    return text + source.between(position, command.end_byte)
