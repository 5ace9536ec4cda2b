"""The protocol's requests, each answered from the checked grammar."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path, to_fs_path

from .. import __version__
from ..compiler.pipeline import Checked
from ..language.codes import Code
from ..language.corrections import fix_text
from ..language.diagnostics import Diagnostic, Edit, GrammarError
from ..language.directives import FORMS
from ..language.printer import format_text
from ..language.source import Span
from ..runtime.errors import InputError
from .completion import complete
from .hover import describe
from .mentions import Uses, definitions, mention_at, touches
from .positions import Units
from .project import Project, path_of, real_path

# Checking waits this long for the next keystroke.
PAUSE_SECONDS = 0.1

_KINDS = {
    "name": lsp.CompletionItemKind.Function,
    "terminal": lsp.CompletionItemKind.Constant,
    "keyword": lsp.CompletionItemKind.Keyword,
    "file": lsp.CompletionItemKind.File,
}
_FIX, _FIX_ALL = lsp.CodeActionKind.QuickFix, lsp.CodeActionKind.SourceFixAll

_At = (
    lsp.HoverParams
    | lsp.DefinitionParams
    | lsp.ReferenceParams
    | lsp.PrepareRenameParams
    | lsp.RenameParams
    | lsp.CompletionParams
)


class GrammarServer(LanguageServer):
    def __init__(self) -> None:
        super().__init__("scfgc", __version__, lsp.TextDocumentSyncKind.Full)
        self.project = Project()
        # The editor's own spelling of each open file, which it expects back.
        self.uris: dict[Path, str] = {}
        self._published: set[str] = set()
        self._timer: asyncio.TimerHandle | None = None

    @property
    def units(self) -> Units:
        return Units.named(self.workspace.position_encoding)

    def checked(self, uri: str) -> Checked:
        return self.project.check(_path(uri))

    def cursor(self, params: _At) -> tuple[Checked, int]:
        checked = self.checked(params.text_document.uri)
        return checked, self.units.offset(checked.unit.main.source, params.position)

    def uses(self, params: _At) -> Uses | None:
        checked, offset = self.cursor(params)
        mention = mention_at(checked.unit, offset)
        roots = [*self.workspace.folders] or filter(None, [self.workspace.root_uri])
        near = self.project.units_near(_path(params.text_document.uri), map(_path, roots))
        return mention and Uses(mention, near)

    def location(self, span: Span) -> lsp.Location:
        path = path_of(span.source)
        uri = self.uris.get(path) or str(from_fs_path(str(path)))
        return lsp.Location(uri, self.units.range(span))

    def edit(self, edits: Iterable[Edit]) -> lsp.WorkspaceEdit:
        changes = defaultdict(list)
        for span, text in edits:
            place = self.location(span)
            changes[place.uri].append(lsp.TextEdit(place.range, text))
        return lsp.WorkspaceEdit(dict(changes))

    def diagnostic(self, found: Diagnostic) -> lsp.Diagnostic:
        return lsp.Diagnostic(
            self.units.range(found.span),
            f"{found.message}\nhelp: {found.help}",
            severity=lsp.DiagnosticSeverity[found.severity.title()],
            code=found.code,
            source="scfgc",
            tags=[lsp.DiagnosticTag.Unnecessary] if found.kind is Code.UNREACHABLE else None,
        )

    def publish_soon(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(PAUSE_SECONDS, self._publish)

    def _publish(self) -> None:
        by_uri: dict[str, list[lsp.Diagnostic]] = {uri: [] for uri in self.uris.values()}
        for found in self.project.diagnostics():
            by_uri.setdefault(self.location(found.span).uri, []).append(self.diagnostic(found))
        for uri in self._published | by_uri.keys():
            params = lsp.PublishDiagnosticsParams(uri, by_uri.get(uri, []))
            self.text_document_publish_diagnostics(params)
        self._published = set(by_uri)


server = GrammarServer()


def _path(uri: str) -> Path:
    """A buffer with no file counts as being in the current folder."""
    return real_path(to_fs_path(uri) or quote(uri, safe=""))


def _whole(checked: Checked) -> Span:
    source = checked.unit.main.source
    return Span(source, 0, len(source.text))


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def changed(params: lsp.DidOpenTextDocumentParams | lsp.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    server.uris[_path(uri)] = uri
    server.project.buffers[_path(uri)] = server.workspace.get_text_document(uri).source
    server.publish_soon()


@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: lsp.DidCloseTextDocumentParams) -> None:
    path = _path(params.text_document.uri)
    server.uris.pop(path, None)
    server.project.close(path)
    server.publish_soon()


@server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
@server.feature(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def saved(params: object) -> None:
    server.publish_soon()


@server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions([_FIX, _FIX_ALL]))
def code_actions(params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    """Offer the fixes for the lines asked about, as the cursor is seldom on the very spot."""
    checked = server.checked(params.text_document.uri)
    whole, actions = _whole(checked), []
    own = [each for each in checked.diagnostics if each.span.source is whole.source]
    for found in own:
        edit = found.fix or found.guess
        if edit and params.range.start.line < found.line <= params.range.end.line + 1:
            title = f"Write `{edit.text.strip()}`" if edit.text.strip() else "Remove it"
            actions.append(
                lsp.CodeAction(
                    title,
                    _FIX,
                    [server.diagnostic(found)],
                    is_preferred=found.fix is not None,
                    edit=server.edit([edit]),
                )
            )
    if any(found.fix for found in own):
        mended = server.edit([Edit(whole, fix_text(whole.text)[0])])
        actions.append(lsp.CodeAction("Make all the sure fixes", _FIX_ALL, edit=mended))
    wanted = params.context.only or [""]
    return [each for each in actions if any(str.startswith(each.kind or "", k) for k in wanted)]


@server.feature(lsp.TEXT_DOCUMENT_FORMATTING)
def formatting(params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit] | None:
    whole = _whole(server.checked(params.text_document.uri))
    try:
        text = format_text(whole.text, whole.source.name)
    except GrammarError:
        return None
    return [] if text == whole.text else [lsp.TextEdit(server.units.range(whole), text)]


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
def hover(params: lsp.HoverParams) -> lsp.Hover | None:
    checked, offset = server.cursor(params)
    found: Iterable[tuple[Span, str | None]] = (
        (each.span, f"Write it like {FORMS[each.name].usage}.")
        for each in checked.unit.main.directives
        if each.name in FORMS and touches(each.span, checked.unit, offset)
    )
    if mention := mention_at(checked.unit, offset):
        found = [(mention.symbol.span, describe(mention, checked))]
    for span, text in found:
        if text:
            markdown = lsp.MarkupContent(lsp.MarkupKind.Markdown, text)
            return lsp.Hover(markdown, server.units.range(span))
    return None


@server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
def definition(params: lsp.DefinitionParams) -> list[lsp.Location]:
    checked, offset = server.cursor(params)
    unit = checked.unit
    if mention := mention_at(unit, offset):
        return [*map(server.location, definitions(mention, unit))]
    return [
        server.location(Span(source, 0, 0))
        for directive, source in unit.included.items()
        if touches(directive.span, unit, offset)
    ]


@server.feature(lsp.TEXT_DOCUMENT_REFERENCES)
def references(params: lsp.ReferenceParams) -> list[lsp.Location]:
    uses = server.uses(params)
    return [
        server.location(each.symbol.span)
        for each in (uses.mentions if uses else ())
        if params.context.include_declaration or not each.defines
    ]


@server.feature(lsp.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare_rename(params: lsp.PrepareRenameParams) -> lsp.Range | None:
    checked, offset = server.cursor(params)
    mention = mention_at(checked.unit, offset)
    return mention and server.units.range(mention.symbol.span)


@server.feature(lsp.TEXT_DOCUMENT_RENAME)
def rename(params: lsp.RenameParams) -> lsp.WorkspaceEdit | None:
    uses = server.uses(params)
    try:
        return server.edit(uses.renamed(params.new_name)) if uses else None
    except InputError as error:
        raise JsonRpcException(str(error), lsp.LSPErrorCodes.RequestFailed.value) from None


@server.feature(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=["%"]))
def completion(params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    typed, offers = complete(*server.cursor(params))
    place = server.units.range(typed)
    return [
        lsp.CompletionItem(
            text, kind=_KINDS[kind], detail=detail, text_edit=lsp.TextEdit(place, text)
        )
        for text, kind, detail in offers
    ]


@server.feature(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def outline(params: lsp.DocumentSymbolParams) -> list[lsp.DocumentSymbol]:
    checked = server.checked(params.text_document.uri)
    return [
        lsp.DocumentSymbol(
            name,
            lsp.SymbolKind.Function,
            server.units.range(first.span),
            server.units.range(first.name.span),
        )
        for name, (first, *_) in checked.names.rules.items()
        if first.span.source is checked.unit.main.source
    ]
