"""Modeless dialogs, so that a user can select cells while one is open, and the progress bar."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import Any

import unohelper
from com.sun.star.awt import XActionListener, XTopWindowListener
from com.sun.star.awt.PosSize import POS

# Lengths are in dialog units, which scale with the font.
_DIALOG_WIDTH = 320
_MARGIN = 8
_SPACING = 4
_LINE_HEIGHT = 9
_ROW_HEIGHT = 14
_LABEL_WIDTH = 48
_BUTTON_WIDTH = 66

_CHARACTERS_PER_LINE = 82


class _ButtonListener(unohelper.Base, XActionListener):
    def __init__(self, callback: Callable[[], None]) -> None:
        self._callback = callback

    def actionPerformed(self, _event: Any) -> None:
        self._callback()

    def disposing(self, _event: Any) -> None:
        pass


class Dialog(unohelper.Base, XTopWindowListener):
    """A dialog whose controls are stacked in the order that they are added. It closes with its workbook."""

    def __init__(self, context: Any, document: Any, title: str) -> None:
        self._view = document.CurrentController
        self._window = context.ServiceManager.createInstance("com.sun.star.awt.UnoControlDialog")
        self._model = context.ServiceManager.createInstance("com.sun.star.awt.UnoControlDialogModel")
        self._model.setPropertyValues(("Closeable", "Moveable", "Title", "Width"), (True, True, title, _DIALOG_WIDTH))
        self._window.setModel(self._model)
        self._next_top = _MARGIN

    def add_text(self, text: str) -> None:
        width = _DIALOG_WIDTH - 2 * _MARGIN
        height = _estimate_text_height(text)
        self._add_control("FixedText", _MARGIN, width, height, Label=text, MultiLine=True, NoLabel=True)
        self._next_top += height + _MARGIN

    def add_field(self, label: str, text: str, button_label: str, get_text: Callable[[], str]) -> Any:
        """Add and return a text field, with a button that sets it to `get_text()`."""
        field_left = _MARGIN + _LABEL_WIDTH
        button_left = _DIALOG_WIDTH - _MARGIN - _BUTTON_WIDTH
        self._add_control("FixedText", _MARGIN, _LABEL_WIDTH, _ROW_HEIGHT, Label=label, VerticalAlign=1)
        field = self._add_control("Edit", field_left, button_left - field_left - _SPACING, _ROW_HEIGHT, Text=text)
        button = self._add_control("Button", button_left, _BUTTON_WIDTH, _ROW_HEIGHT, Label=button_label)
        button.addActionListener(_ButtonListener(lambda: field.setText(get_text())))
        self._next_top += _ROW_HEIGHT + _SPACING
        return field

    def show(self, button_callbacks: dict[str, Callable[[], None]]) -> None:
        """Add a button for each label in `button_callbacks`, the first being the default, and show the dialog."""
        self._next_top += _SPACING
        for index, (label, callback) in enumerate(button_callbacks.items()):
            left = _DIALOG_WIDTH - _MARGIN + _SPACING - (len(button_callbacks) - index) * (_BUTTON_WIDTH + _SPACING)
            is_default = index == 0
            button = self._add_control(
                "Button", left, _BUTTON_WIDTH, _ROW_HEIGHT, Label=label, DefaultButton=is_default
            )
            button.addActionListener(_ButtonListener(partial(self._run_callback, callback)))
        self._model.Height = self._next_top + _ROW_HEIGHT + _MARGIN
        parent = self._view.Frame.ContainerWindow
        self._window.createPeer(parent.Toolkit, parent)
        parent_size, size = parent.PosSize, self._window.PosSize
        self._window.setPosSize(
            (parent_size.Width - size.Width) // 2, (parent_size.Height - size.Height) // 2, 0, 0, POS
        )
        self._window.addTopWindowListener(self)
        self._view.addEventListener(self)
        self._window.setVisible(True)

    def _run_callback(self, callback: Callable[[], None]) -> None:
        # LibreOffice processes clicks while it loads a file, and a second click would add a second sheet.
        self._window.setEnable(False)
        try:
            callback()
        finally:
            if self._window:
                self._window.setEnable(True)

    def close(self) -> None:
        window, self._window = self._window, None
        if window:
            self._view.removeEventListener(self)
            window.dispose()

    def windowClosing(self, _event: Any) -> None:
        self.close()

    disposing = windowClosing

    def _ignore_event(self, _event: Any) -> None:
        pass

    windowOpened = windowClosed = _ignore_event
    windowMinimized = windowNormalized = _ignore_event
    windowActivated = windowDeactivated = _ignore_event

    def _add_control(self, control_type: str, left: int, width: int, height: int, **properties: Any) -> Any:
        """Add a control to the current row, and return it."""
        model = self._model.createInstance(f"com.sun.star.awt.UnoControl{control_type}Model")
        properties.update(PositionX=left, PositionY=self._next_top, Width=width, Height=height)
        for key, value in properties.items():
            setattr(model, key, value)
        name = f"control{len(self._model.ElementNames)}"
        self._model.insertByName(name, model)
        return self._window.getControl(name)


def _estimate_text_height(text: str) -> int:
    return _LINE_HEIGHT * sum(len(textwrap.wrap(line, _CHARACTERS_PER_LINE)) or 1 for line in text.split("\n"))


@contextmanager
def show_progress(document: Any, step_count: int) -> Iterator[Callable[[str], None]]:
    """Show a progress bar in the status bar, and yield a function that advances it and describes the step."""
    indicator = document.CurrentController.Frame.createStatusIndicator()
    step_numbers = count(1)

    def report_step(description: str) -> None:
        indicator.setText(f"regxl: {description}")
        indicator.setValue(next(step_numbers))

    indicator.start("regxl", step_count)
    try:
        yield report_step
    finally:
        indicator.end()


def show_message(context: Any, document: Any, message: str) -> None:
    dialog = Dialog(context, document, "regxl")
    dialog.add_text(message)
    dialog.show({"OK": dialog.close})
