' Excel finds a callback by its unqualified name, so the add-in's and the template's have different names.
Option Explicit

Public Sub Regxl{{HOST}}Clicked(control As IRibbonControl)
    Dim message As String
    message = RegxlCommand(control.Tag)
    If message <> "" Then MsgBox message, vbInformation, "regxl"
End Sub

' The template shows its tab only if the add-in is not loaded.
Public Sub Regxl{{HOST}}TabVisible(control As IRibbonControl, ByRef returnedVal As Variant)
    returnedVal = Not ShouldDelegateToAddin()
End Sub
